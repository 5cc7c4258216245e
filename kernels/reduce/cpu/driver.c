/* Sums and means on the cpu backend. While lines have several slices, a pass leaves the slices'
 * sums in the workspace, as the shorter lines of the next. So no chain of additions is long. */
#include "generated/reduce_args.h"
#include "kernels/common/cpu/isa.h"
#include "kernels/common/cpu/team.h"
#include "kernels/reduce/cpu/sum.h"

SIMD_TABLE(sum_loops, reduce_loops);

host_function reduce_on_host;

static void run_pass(const host_call *call, const sum_loops *loops, const sum_pass *pass)
{
    size_t threads = call->args[REDUCE_THREADS].u32, jobs = pass->tiles.jobs;
    team_run_jobs(call, threads < jobs ? threads : jobs, loops->run_job, pass, jobs);
}

void reduce_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    const sum_loops *loops =
        reduce_loops[args[REDUCE_ISA].u32][args[REDUCE_DTYPE].u32 == KTUNE_F64];
    sum_pass pass = {.tiles = tiles_for(args[REDUCE_N].u32, TILING(REDUCE, args)),
                     .x = host_pointer(args[REDUCE_X].buffer),
                     .y = host_pointer(args[REDUCE_PARTIAL].buffer),
                     .x_type = args[REDUCE_X_TYPE].u32,
                     .y_type = loops->real,
                     .divisor = 1};
    while (pass.tiles.slices > 1) {
        run_pass(call, loops, &pass);
        pass.x = pass.y;
        pass.x_type = loops->real;
        pass.y += pass.tiles.outer * pass.tiles.slices * pass.tiles.inner * size_of(loops->real);
        pass.tiles = tiles_for(pass.tiles.slices, TILING(REDUCE, args));
    }
    pass.y = host_pointer(args[REDUCE_Y].buffer);
    pass.y_type = args[REDUCE_Y_TYPE].u32;
    pass.divisor = launch_factor(&args[REDUCE_DIVISOR], loops->real);
    run_pass(call, loops, &pass);
}
