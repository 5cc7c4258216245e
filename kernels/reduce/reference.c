/* Sums and means in f64. Terms have a mean of 0, so partial sums, and with them the roundings, are
 * of the size of the root of the terms' squares. That bound notices one lost term in 2^26. */
#include "generated/reduce_args.h"

enum { LINE_N = REDUCE_N, LINE_OUTER = REDUCE_OUTER, LINE_INNER = REDUCE_INNER };
#include "kernels/common/reference/lines.h"

static void compute_line(const reference_job *job, size_t line)
{
    double terms[LINE_PIECE], squares = 0;
    exact_sum sum = {0};
    for (size_t first = 0; first < job->args[LINE_N].u32; first += LINE_PIECE) {
        for (size_t i = 0, count = read_piece(job, REDUCE_X, line, first, terms); i < count; i++) {
            exact_add(&sum, terms[i]);
            squares += terms[i] * terms[i];
        }
    }
    double divisor = launch_factor(&job->args[REDUCE_DIVISOR], job->dtype);
    double bound = 8 * roundoff_of(job) * growth_of(job) * sqrt(squares);
    if (divisor == 0)
        job->expect(job, REDUCE_Y, line, NAN, 0);
    else
        job->expect(job, REDUCE_Y, line, (sum.rounded + sum.lost) / divisor, bound / divisor);
}

static void compute_part(const reference_job *job, size_t part)
{
    for_lines_of_part(job, part, compute_line);
}

const host_reference reduce_reference = {count_line_parts, compute_part};
