/* Depthwise convolution with channels in the lanes. A job takes its channels a panel at a time. */
#include "kernels/conv2d/cpu/boxes.h"

static void compute(const box_job *job)
{
    const box_plan *plan = job->plan;
    const conv_problem *problem = &plan->problem;
    patch_find_terms(&job->patch, 1, job->offsets);
    window_sums tile = {.patch = job->patch.data,
                        .starts = job->starts,
                        .offsets = job->offsets,
                        .pixels = box_pixels(job->patch.box),
                        .terms = plan->pass_terms,
                        .sums = job->sums,
                        .sums_step = plan->sums_step};
    for (size_t first = 0; first < job->filters; first += plan->panel_filters) {
        size_t channels = min_u64(plan->panel_filters, job->filters - first);
        patch_fill(&job->patch, job->filter + first, channels);
        tile.vectors = divide_up(channels, problem->kernels->lanes);
        tile.panel = box_panel(job, first, 0, tile.terms);
        tile.first = job->bias + first * problem->real_bytes;
        problem->loops->sum_channels(&tile);
        box_store(job, first, channels);
    }
}

host_function conv2d_depthwise;

void conv2d_depthwise(const host_call *call)
{
    box_plan plan = box_plan_of(call->args, true);
    plan.panel_filters = plan.pitch;
    box_plan_run(call, &plan, compute);
}
