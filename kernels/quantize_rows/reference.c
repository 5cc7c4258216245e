/* quantize_rows in f64. A part is a row. */
#include <math.h>

#include "backends/support/numbers.h"
#include "generated/quantize_rows_args.h"
#include "kernels/engine/kernel.h"

enum { SLICE = 256 };

static size_t count_parts(const reference_job *job)
{
    return job->args[QUANTIZE_ROWS_M].u32;
}

static double largest_in(const reference_job *job, size_t start, size_t end)
{
    double largest = 0, x[SLICE];
    for (size_t first = start; first < end; first += SLICE) {
        size_t count = min_u64(SLICE, end - first);
        job->read(job, QUANTIZE_ROWS_X, first, 1, count, x);
        for (size_t i = 0; i < count; i++)
            largest = fmax(largest, fabs(x[i]));
    }
    return largest;
}

/* A quotient within a few roundings of a tie may go either way. Any other has one right code. */
static void compute_part(const reference_job *job, size_t row)
{
    size_t k = job->args[QUANTIZE_ROWS_K].u32, start = row * k, end = start + k;
    double scale = largest_in(job, start, end) / 127, x[SLICE];
    job->expect(job, QUANTIZE_ROWS_SCALES, row, scale, 0x1p-23 * scale);
    for (size_t first = start; first < end; first += SLICE) {
        size_t count = min_u64(SLICE, end - first);
        job->read(job, QUANTIZE_ROWS_X, first, 1, count, x);
        for (size_t i = 0; i < count; i++) {
            double quotient = scale > 0 ? x[i] / scale : 0, code = nearbyint(quotient);
            bool is_tie = 0.5 - fabs(quotient - code) <= 0x1p-21 * fabs(quotient);
            job->expect(job, QUANTIZE_ROWS_CODES, first + i, code, is_tie);
        }
    }
}

const host_reference quantize_rows_reference = {count_parts, compute_part};
