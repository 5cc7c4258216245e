/* Sums and means on the cpu backend. While lines have several slices, a pass leaves the slices'
 * sums in the workspace, as the shorter lines of the next. So no chain of additions is long. */
#include "kernels/cpu/isa.h"
#include "kernels/cpu/team.h"
#include "kernels/reduce/args.h"
#include "kernels/reduce/cpu/sum.h"

enum { SUM_X_TYPE = TILE_ARG_COUNT, SUM_Y_TYPE, SUM_PARTIAL }; /* sum.yaml's own arguments */

SIMD_TABLE(sum_loops, reduce_loops);

host_function reduce_on_host;

static void run_pass(const host_call *call, const sum_loops *loops, const sum_pass *pass)
{
    size_t threads = call->args[REDUCE_ARG_COUNT + TILE_THREADS].u32, jobs = pass->tiles.jobs;
    team_run_jobs(call, threads < jobs ? threads : jobs, loops->run_job, pass, jobs);
}

void reduce_on_host(const host_call *call)
{
    const launch_arg *args = call->args, *own = args + REDUCE_ARG_COUNT;
    const sum_loops *loops = reduce_loops[own[TILE_ISA].u32][own[TILE_DTYPE].u32 == KTUNE_F64];
    sum_pass pass = {.tiles = tiles_for(args[LINE_N].u32, args, own),
                     .x = host_pointer(args[REDUCE_X].buffer),
                     .y = host_pointer(own[SUM_PARTIAL].buffer),
                     .x_type = own[SUM_X_TYPE].u32,
                     .y_type = loops->real,
                     .divisor = 1};
    while (pass.tiles.slices > 1) {
        run_pass(call, loops, &pass);
        pass.x = pass.y;
        pass.x_type = loops->real;
        pass.y += pass.tiles.outer * pass.tiles.slices * pass.tiles.inner * size_of(loops->real);
        pass.tiles = tiles_for(pass.tiles.slices, args, own);
    }
    pass.y = host_pointer(args[REDUCE_Y].buffer);
    pass.y_type = own[SUM_Y_TYPE].u32;
    pass.divisor = launch_factor(&args[REDUCE_DIVISOR], loops->real);
    run_pass(call, loops, &pass);
}
