/* Shares softmax among the cpu backend's threads. */
#include "backends/support/numbers.h"
#include "generated/softmax_args.h"
#include "kernels/common/cpu/isa.h"
#include "kernels/softmax/cpu/loops.h"

/* A job's first and last rows overlap with no others, so jobs are long. */
enum { JOBS_FOR_A_THREAD = 8, LEAST_JOB_ROWS = 16 };

SIMD_TABLE(softmax_loops, softmax_kernels);

typedef struct shared_work {
    team crew;
    const launch_arg *args;
    softmax_work work;
} shared_work;

static void run_member(void *data, size_t rank)
{
    shared_work *shared = data;
    const launch_arg *args = shared->args;
    softmax_work work = shared->work;
    bool is_f64 = work.type == KTUNE_F64;
    const softmax_loops *loops = softmax_kernels[args[SOFTMAX_ISA].u32][is_f64];
    work.own = align_to_line(host_pointer(args[SOFTMAX_SCRATCH].buffer)) +
               rank * args[SOFTMAX_OWN].u32 * size_of(is_f64 ? KTUNE_F64 : KTUNE_F32);
    team_member member = {&shared->crew, rank};
    if (args[SOFTMAX_IS_SMALL].u32) {
        team_share(&member, loops->small_matrices, &work,
                   divide_up(work.tiles.outer, work.job_rows));
    } else if (args[SOFTMAX_IS_SHORT].u32) {
        team_share(&member, loops->short_lines, &work, work.short_jobs);
    } else if (args[SOFTMAX_HOLDS_ROWS].u32) {
        team_share(&member, loops->whole_rows, &work, divide_up(work.tiles.outer, work.job_rows));
    } else if (work.tiles.slices == 1) {
        team_share(&member, loops->whole_columns, &work, work.tiles.jobs);
    } else {
        team_share(&member, loops->measure_slices, &work, work.tiles.jobs);
        team_wait(&member);
        team_share(&member, loops->merge_slices, &work, work.tiles.count / work.tiles.slices);
        team_wait(&member);
        team_share(&member, loops->normalize_slices, &work, work.tiles.jobs);
    }
}

host_function softmax_on_host;

void softmax_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    if (args[SOFTMAX_Y].bytes == 0)
        return;
    size_t threads = args[SOFTMAX_THREADS].u32, rows = divide_up(args[SOFTMAX_OUTER].u32, threads);
    size_t jobs = max_u64(min_u64(rows / LEAST_JOB_ROWS, JOBS_FOR_A_THREAD), 1);
    shared_work shared;
    shared.args = args;
    shared.work =
        (softmax_work){.tiles = tiles_for(args[SOFTMAX_N].u32, TILING(SOFTMAX, args)),
                       .type = args[SOFTMAX_DTYPE].u32,
                       .x = host_pointer(args[SOFTMAX_X].buffer),
                       .y = host_pointer(args[SOFTMAX_Y].buffer),
                       .bypass = args[SOFTMAX_BYPASS].u32,
                       .job_rows = divide_up(rows, jobs),
                       .short_jobs = threads > 1 ? threads * JOBS_FOR_A_THREAD : 1,
                       .fold = args[SOFTMAX_FOLD].u32,
                       .kernels = micro_kernels_for(args[SOFTMAX_ISA].u32, args[SOFTMAX_DTYPE].u32),
                       .slice_tops = host_pointer(args[SOFTMAX_SLICE_TOPS].buffer),
                       .slice_sums = host_pointer(args[SOFTMAX_SLICE_SUMS].buffer)};
    team_run(&shared.crew, call, threads, run_member, &shared);
}
