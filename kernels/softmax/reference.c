/* Softmax in f64. The tuner's inputs are small, so it needs no maximum. A sample takes the end of
 * a line. */
#include "generated/softmax_args.h"

enum { LINE_N = SOFTMAX_N, LINE_OUTER = SOFTMAX_OUTER, LINE_INNER = SOFTMAX_INNER };
#include "kernels/common/reference/lines.h"

/* In roundings: two exponentials and a division as coarse as GLSL allows them, at such inputs. */
enum { FUNCTION_ERROR = 32 };

static void compute_line(const reference_job *job, size_t line)
{
    size_t n = job->args[LINE_N].u32, inner = job->args[LINE_INNER].u32;
    double terms[LINE_PIECE];
    exact_sum sum = {0};
    for (size_t first = 0; first < n; first += LINE_PIECE)
        for (size_t i = 0, count = read_piece(job, SOFTMAX_X, line, first, terms); i < count; i++)
            exact_add(&sum, exp(terms[i]));

    double error = roundoff_of(job) * (FUNCTION_ERROR + 2 * growth_of(job));
    size_t wanted = min_u64(n, job->grain);
    for (size_t first = n - wanted; first < n; first += LINE_PIECE) {
        size_t start = index_in_line(job, line, first);
        for (size_t i = 0, count = read_piece(job, SOFTMAX_X, line, first, terms); i < count; i++) {
            double result = exp(terms[i]) / (sum.rounded + sum.lost);
            job->expect(job, SOFTMAX_Y, start + i * inner, result, error * result);
        }
    }
}

static void compute_part(const reference_job *job, size_t part)
{
    for_lines_of_part(job, part, compute_line);
}

const host_reference softmax_reference = {count_line_parts, compute_part};
