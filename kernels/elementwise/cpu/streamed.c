/* The elementwise kernels on the cpu backend. A job is a run of consecutive elements. */
#include <string.h>

#include "kernels/common/cpu/team.h"
#include "kernels/elementwise/axes.h"
#include "kernels/elementwise/cpu/loops.h"

host_function elementwise_streamed;

SIMD_TABLE(elementwise_loops, elementwise_built);

typedef struct problem {
    map_function *map;
    map_options options;
    cursor a, b, c;
    size_t count;
} problem;

static void scatter(cursor *to, const char *from, size_t count, size_t size)
{
    for (size_t taken; count > 0; count -= taken, from += taken * size) {
        taken = to->step == size ? min_u64(to->left, count) : 1;
        memcpy(cursor_element(to), from, taken * size);
        cursor_advance(to, taken);
    }
}

static void run_job(const void *data, size_t index)
{
    const problem *problem = data;
    size_t first = index * MAP_JOB, count = min_u64(MAP_JOB, problem->count - first);
    size_t size = size_of(problem->options.type);
    cursor inputs[] = {problem->a, problem->b}, c = problem->c;
    cursor_seek(&inputs[0], first);
    cursor_seek(&inputs[1], first);
    cursor_seek(&c, first);
    if (c.step == size && c.left >= count) {
        problem->map(&problem->options, inputs, cursor_element(&c), count);
        return;
    }
    map_options cached = problem->options;
    cached.streams = false;
    for (size_t done = 0; done < count; done += MAP_BLOCK) {
        double block[MAP_BLOCK];
        size_t length = min_u64(MAP_BLOCK, count - done);
        problem->map(&cached, inputs, block, length);
        scatter(&c, (const char *)block, length, size);
    }
}

static cursor read_operand(const launch_arg *args, size_t buffer, ktune_dtype type)
{
    const launch_arg *sizes = &args[ELEMENTWISE_OUTER];
    const launch_arg *strides =
        &args[ELEMENTWISE_A_OUTER + (buffer - ELEMENTWISE_A) * ELEMENTWISE_AXES];
    return cursor_create(host_pointer(args[buffer].buffer), size_of(type),
                         (size_t[]){sizes[0].u32, sizes[1].u32, sizes[2].u32},
                         (size_t[]){strides[0].u32, strides[1].u32, strides[2].u32});
}

void elementwise_streamed(const host_call *call)
{
    static double unused; /* an activation's b */
    const launch_arg *args = call->args;
    ktune_dtype type = args[ELEMENTWISE_DTYPE].u32;
    problem problem = {.map = elementwise_built[args[ELEMENTWISE_ISA].u32][type == KTUNE_F64]->map,
                       .a = read_operand(args, ELEMENTWISE_A, type),
                       .b = read_operand(args, ELEMENTWISE_B, type),
                       .c = read_operand(args, ELEMENTWISE_C, type),
                       .count = (size_t)args[ELEMENTWISE_OUTER].u32 * args[ELEMENTWISE_N].u32 *
                                args[ELEMENTWISE_INNER].u32};
    problem.options =
        MAP_OPTIONS(ELEMENTWISE, args, type,
                    problem.c.data == problem.a.data || problem.c.data == problem.b.data);
    problem.options.operation = args[ELEMENTWISE_OPERATION].u32;
    if (is_unary(problem.options.operation))
        problem.b = cursor_create(&unused, 0, (size_t[]){1, 1, problem.count}, (size_t[3]){0});
    team_run_jobs(call, args[ELEMENTWISE_THREADS].u32, run_job, &problem,
                  divide_up(problem.count, MAP_JOB));
}
