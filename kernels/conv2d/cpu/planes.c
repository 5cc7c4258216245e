/* Depthwise convolution with pixels in the lanes, and nothing staged. A job is some planes of one
 * image. */
#include <string.h>

#include "kernels/common/cpu/team.h"
#include "kernels/conv2d/cpu/problem.h"

typedef struct schedule {
    conv_problem problem;
    size_t job_planes, parts, room_bytes;
    char *rooms;
    team team;
} schedule;

typedef struct worker {
    const schedule *plan;
    char *room;
} worker;

/* Masked lanes read the neighbouring planes. Near the ends of X there are none, so those jobs read
 * a copy. */
static const char *find_planes(const conv_problem *problem, size_t first, size_t count, char *room)
{
    size_t size = size_of(problem->type), width = problem->sizes.across.in,
           plane = problem->sizes.down.in * width;
    size_t beyond = width + LINE_BYTES / problem->real_bytes;
    const char *start = problem->x + first * plane * size;
    if (first > 0 &&
        (first + count) * plane + beyond <= problem->sizes.images * problem->sizes.groups * plane)
        return start;
    memset(room, 0, width * size);
    memset(room + (width + count * plane) * size, 0, beyond * size);
    return memcpy(room + width * size, start, count * plane * size);
}

/* Reals of X's type are used where they lie. */
static const void *as_reals(const conv_problem *problem, const char *all, size_t first,
                            size_t count, char *room)
{
    matrix row = row_major(all + first * size_of(problem->type), problem->type, 1, count, 0);
    if (problem->type == problem->kernels->real)
        return row.data;
    copy_reals(problem->kernels, room, 0, row);
    return room;
}

static void compute_planes(const void *data, size_t index)
{
    const schedule *plan = ((const worker *)data)->plan;
    const conv_problem *problem = &plan->problem;
    const conv_geometry *sizes = &problem->sizes;
    size_t size = problem->real_bytes, plane = sizes->down.out * sizes->across.out;
    size_t channel = index % plan->parts * plan->job_planes,
           first = index / plan->parts * sizes->groups + channel;
    size_t count = min_u64(plan->job_planes, sizes->groups - channel);
    char *sums = ((const worker *)data)->room, *weights = sums + count * plane * size;
    char *bias = weights + count * PLANE_TAPS * size;

    output to = output_after(problem->y, first * plane);
    bool is_plain = to.type == problem->kernels->real && !to.beta && !to.residual &&
                    to.activation <= KTUNE_ACTIVATION_RELU;
    problem->loops->sum_planes(&(plane_sums){
        is_plain ? to.data : sums, find_planes(problem, first, count, bias + count * size),
        as_reals(problem, problem->weights.data, channel * PLANE_TAPS, count * PLANE_TAPS, weights),
        problem->bias ? as_reals(problem, problem->bias, channel, count, bias) : NULL,
        problem->type, is_plain && to.activation, count, sizes->down.in, sizes->across.in,
        sizes->down.out, sizes->across.out, sizes->down.stride, 1 - sizes->down.pad});
    matrix all = row_major(sums, problem->kernels->real, 1, count * plane, 0);
    if (!is_plain)
        problem->kernels->finish(&to, &all);
}

static void work(void *data, size_t rank)
{
    schedule *plan = data;
    team_share(&(team_member){.team = &plan->team, .rank = rank}, compute_planes,
               &(worker){plan, plan->rooms + rank * plan->room_bytes},
               plan->problem.sizes.images * plan->parts);
}

host_function conv2d_planes;

void conv2d_planes(const host_call *call)
{
    const launch_arg *args = call->args;
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.problem = conv_problem_of(args);
    plan.job_planes = args[CONV2D_JOB_PLANES].u32;
    plan.parts = divide_up(plan.problem.sizes.groups, plan.job_planes);
    plan.room_bytes = args[CONV2D_PLANES_ROOM].u32 * plan.problem.real_bytes;
    plan.rooms = align_to_line(host_pointer(args[CONV2D_PLANES_ROOMS].buffer));
    team_run(&plan.team, call, plan.problem.threads, work, &plan);
}
