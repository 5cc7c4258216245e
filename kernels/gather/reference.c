/* gather. A part is a row of y. */
#include "generated/gather_args.h"
#include "kernels/engine/kernel.h"

static size_t count_parts(const reference_job *job)
{
    return (size_t)job->args[GATHER_BATCH].u32 * job->args[GATHER_OUTER].u32;
}

static void compute_part(const reference_job *job, size_t part)
{
    size_t n = job->args[GATHER_N].u32, outer = job->args[GATHER_OUTER].u32,
           rows = job->args[GATHER_ROWS].u32;
    double row;
    job->read(job, GATHER_INDICES, part % outer, 1, 1, &row);
    row += row < 0 ? (double)rows : 0;
    for (size_t i = 0; i < n; i++) {
        double element = 0;
        if (row >= 0 && row < (double)rows)
            job->read(job, GATHER_TABLE, (part / outer * rows + (size_t)row) * n + i, 1, 1,
                      &element);
        job->expect(job, GATHER_Y, part * n + i, element, 0);
    }
}

const host_reference gather_reference = {count_parts, compute_part};
