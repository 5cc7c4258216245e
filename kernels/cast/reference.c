/* A cast in f64. A part is a run. */
#include <math.h>

#include "backends/dtype.h"
#include "kernels/cast/runs.h"
#include "kernels/engine/kernel.h"

static size_t count_parts(const reference_job *job)
{
    return count_runs(job->args);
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
