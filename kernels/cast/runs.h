/* A cast in runs of neighbours along its rows, for the code that runs on the host. */
#pragma once

#include "backends/program.h"
#include "backends/support/numbers.h"
#include "generated/cast_args.h"

enum { RUN_LENGTH = 1024 };

/* Where a run begins in the source and in the copy. */
typedef struct run {
    size_t from, to, count;
} run;

static inline size_t count_runs(const launch_arg *args)
{
    return (size_t)args[CAST_BATCH].u32 * args[CAST_M].u32 *
           divide_up(args[CAST_N].u32, RUN_LENGTH);
}

static inline run find_run(const launch_arg *args, size_t index)
{
    size_t m = args[CAST_M].u32, n = args[CAST_N].u32, across = divide_up(n, RUN_LENGTH);
    const size_t place[] = {index / across / m, index / across % m, index % across * RUN_LENGTH};
    run run = {.count = min_u64(RUN_LENGTH, n - place[2])};
    for (size_t axis = 0; axis < CAST_AXES; axis++) {
        run.from += place[axis] * args[CAST_IN_MATRIX + axis].u32;
        run.to += place[axis] * args[CAST_OUT_MATRIX + axis].u32;
    }
    return run;
}
