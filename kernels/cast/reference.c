/* A cast in f64. A part is a run of neighbours in a row. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/cast_args.h"
#include "kernels/engine/kernel.h"

enum { RUN_LENGTH = 1024 };

/* Where a run begins in the source and in the copy. */
typedef struct run {
    size_t from, to, count;
} run;

static size_t count_parts(const reference_job *job)
{
    const launch_arg *args = job->args;
    return (size_t)args[CAST_BATCH].u32 * args[CAST_M].u32 *
           divide_up(args[CAST_N].u32, RUN_LENGTH);
}

static run find_run(const launch_arg *args, size_t index)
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

static void compute_part(const reference_job *job, size_t part)
{
    const launch_arg *args = job->args;
    ktune_dtype to = args[CAST_TO].u32;
    double numbers[RUN_LENGTH], end = ldexp(1, 8 * (int)dtypes[to].size - dtypes[to].is_signed);
    run run = find_run(args, part);
    job->read(job, CAST_SOURCE, run.from, args[CAST_IN_COLUMN].u32, run.count, numbers);
    for (size_t i = 0; i < run.count; i++) {
        double whole = fmax(fmin(trunc(numbers[i]), end - 1), dtypes[to].is_signed ? -end : 0);
        job->expect(job, CAST_COPY, run.to + i * args[CAST_OUT_COLUMN].u32,
                    dtype_is_float(to) ? numbers[i] : whole, 0);
    }
}

const host_reference cast_reference = {count_parts, compute_part};
