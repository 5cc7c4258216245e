/* argmax of finite numbers. */
#include "generated/argmax_args.h"

enum { LINE_N = ARGMAX_N, LINE_OUTER = ARGMAX_OUTER, LINE_INNER = ARGMAX_INNER };
#include "kernels/common/reference/lines.h"

static void compute_line(const reference_job *job, size_t line)
{
    double terms[LINE_PIECE], greatest = -INFINITY;
    size_t best = 0;
    for (size_t first = 0; first < job->args[LINE_N].u32; first += LINE_PIECE) {
        for (size_t i = 0, count = read_piece(job, ARGMAX_X, line, first, terms); i < count; i++) {
            if (terms[i] > greatest || (terms[i] == greatest && job->args[ARGMAX_LAST].u32)) {
                greatest = terms[i];
                best = first + i;
            }
        }
    }
    job->expect(job, ARGMAX_Y, line, (double)best, 0);
}

static void compute_part(const reference_job *job, size_t part)
{
    for_lines_of_part(job, part, compute_line);
}

const host_reference argmax_reference = {count_line_parts, compute_part};
