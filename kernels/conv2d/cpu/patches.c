/* Implicit GEMM with filters in the lanes. A job goes through the channels a patch at a time, and
 * through a patch's terms in passes, each of which is one run of every filter's weights.
 *
 * The order of each sum depends only on the sizes, never on which thread does a job. */
#include "kernels/conv2d/cpu/boxes.h"

/* `term` counts all of a filter's, and `offset` those of the patch. */
typedef struct pass {
    size_t term, terms, offset, next_term;
    bool is_first;
} pass;

static void run_pass(const box_job *job, pass pass)
{
    const box_plan *plan = job->plan;
    const conv_problem *problem = &plan->problem;
    window_sums tile = {.patch = job->patch.data,
                        .starts = job->starts,
                        .offsets = job->offsets + pass.offset,
                        .pixels = box_pixels(job->patch.box),
                        .terms = pass.terms,
                        .sums_step = plan->sums_step,
                        .first_step = pass.is_first ? 0 : plan->sums_step};
    size_t turns = tile.pixels / problem->kernels->plain_rows * divide_up(pass.terms, WINDOW_TURN);
    for (size_t filter = 0, next; filter < job->filters; filter = next) {
        next = min_u64(filter + plan->panel_filters, job->filters);
        tile.vectors = divide_up(next - filter, problem->kernels->lanes);
        box_aim(job, filter, pass.term, &tile);
        tile.sums = job->sums + filter * problem->real_bytes;
        tile.first = pass.is_first ? job->bias + filter * problem->real_bytes : tile.sums;
        tile.upcoming = next < job->filters
                            ? box_look_at_panel(job, next, pass.term, pass.terms, turns)
                            : box_look_at_panel(job, 0, pass.next_term, pass.terms, turns);
        problem->loops->sum_windows(&tile);
    }
}

/* Where a filter has its channels last, a part of them is a run for each tap. */
static void add_patch(const box_job *job, size_t first, size_t channels)
{
    const conv_geometry *sizes = &job->plan->problem.sizes;
    size_t taps = sizes->down.taps * sizes->across.taps, all = conv_terms(sizes);
    size_t runs = sizes->filters_last && channels < sizes->channels ? taps : 1,
           length = channels * taps / runs;
    size_t most = divide_up(length, max_u64(divide_up(length, job->plan->pass_terms), 1));
    for (size_t run = 0; run < runs; run++) {
        size_t start = runs > 1 ? run * sizes->channels + first : first * taps, done = 0;
        do {
            pass pass = {start + done, min_u64(most, length - done), run * length + done,
                         .is_first = first + run + done == 0};
            done += pass.terms;
            pass.next_term = done < length || runs == 1 ? start + done
                             : run + 1 < runs           ? start + sizes->channels
                                                        : first + channels;
            pass.next_term = min_u64(pass.next_term, all);
            run_pass(job, pass);
        } while (done < length);
    }
}

static void compute(const box_job *job)
{
    const conv_geometry *sizes = &job->plan->problem.sizes;
    size_t first = 0, listed = 0;
    do {
        size_t channels = min_u64(job->plan->block_channels, sizes->channels - first);
        if (channels != listed)
            patch_find_terms(&job->patch, listed = channels, job->offsets);
        if (channels > 0)
            patch_fill(&job->patch, job->group * sizes->channels + first, channels);
        add_patch(job, first, channels);
        first += channels;
    } while (first < sizes->channels);
    box_store(job, 0, job->filters);
}

host_function conv2d_patches;

void conv2d_patches(const host_call *call)
{
    box_plan plan = box_plan_of(call->args, false);
    plan.panel_filters = box_panel_filters(&plan.problem);
    box_plan_run(call, &plan, compute);
}
