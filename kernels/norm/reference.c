/* The norms in f64. */
#include "generated/norm_args.h"

enum { LINE_N = NORM_N, LINE_OUTER = NORM_OUTER };
#define LINES_ARE_ROWS
#include "kernels/common/reference/lines.h"

/* In roundings: a root and two divisions, as coarse as GLSL allows them. */
enum { FUNCTION_ERROR = 16 };

static size_t read_total(const reference_job *job, size_t row, size_t first, double *out)
{
    double added[LINE_PIECE];
    size_t count = read_piece(job, NORM_X, row, first, out);
    for (size_t i =
             job->args[NORM_RESIDUAL].bytes ? read_piece(job, NORM_RESIDUAL, row, first, added) : 0;
         i-- > 0;)
        out[i] += added[i];
    return count;
}

static double read_or(const reference_job *job, size_t arg, size_t index, double fallback)
{
    if (job->args[arg].bytes)
        job->read(job, arg, index, 1, 1, &fallback);
    return fallback;
}

/* The mean's error follows the size of the terms, however small their spread is. */
static void compute_line(const reference_job *job, size_t row)
{
    size_t n = job->args[NORM_N].u32;
    double terms[LINE_PIECE], mean = 0, size = 0, variance = 0;
    for (size_t first = 0; first < n && job->args[NORM_IS_CENTRED].u32; first += LINE_PIECE) {
        for (size_t i = 0, count = read_total(job, row, first, terms); i < count; i++) {
            mean += terms[i] / (double)n;
            size += fabs(terms[i]) / (double)n;
        }
    }
    for (size_t first = 0; first < n; first += LINE_PIECE)
        for (size_t i = 0, count = read_total(job, row, first, terms); i < count; i++)
            variance += (terms[i] - mean) * (terms[i] - mean) / (double)n;

    double inverse = 1 / sqrt(variance + job->args[NORM_EPSILON].f32);
    double error = roundoff_of(job) * (FUNCTION_ERROR + 2 * growth_of(job));
    for (size_t first = 0; first < n; first += LINE_PIECE) {
        for (size_t i = 0, count = read_total(job, row, first, terms); i < count; i++) {
            double factor = inverse * read_or(job, NORM_SCALE, first + i, 1);
            double bias = read_or(job, NORM_BIAS, first + i, 0);
            size_t at = row * n + first + i;
            job->expect(job, NORM_Y, at, (terms[i] - mean) * factor + bias,
                        error * (fabs(terms[i]) + size) * fabs(factor));
            if (job->args[NORM_TOTAL].bytes)
                job->expect(job, NORM_TOTAL, at, terms[i], 0);
        }
    }
}

static void compute_part(const reference_job *job, size_t part)
{
    for_lines_of_part(job, part, compute_line);
}

const host_reference norm_reference = {count_line_parts, compute_part};
