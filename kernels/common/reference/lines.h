/* What the references that work along lines share. A part is a run of whole lines.
 *
 * Needs: LINE_N, LINE_OUTER and LINE_INNER, the positions of those arguments; or in place of the
 *        last, the macro LINES_ARE_ROWS.
 * Gives: count_line_parts, for_lines_of_part, read_piece and exact sums. */
#pragma once

#include <math.h>

#include "backends/support/numbers.h"
#include "kernels/engine/kernel.h"

enum { LINE_PIECE = 512 }; /* the terms that are read at once */

/* Keeps what each addition rounds off, and so is a match for kernels in f64. */
typedef struct exact_sum {
    double rounded, lost;
} exact_sum;

static inline void exact_add(exact_sum *sum, double term)
{
    double next = sum->rounded + term, taken = next - sum->rounded;
    sum->lost += (sum->rounded - (next - taken)) + (term - taken);
    sum->rounded = next;
}

#ifdef LINES_ARE_ROWS
#define inner_of(job) 1
#else
#define inner_of(job) (job)->args[LINE_INNER].u32
#endif

static inline size_t lines_in_part(const reference_job *job)
{
    return job->grain == 1 ? 1 : divide_up(8192, max_u64(job->args[LINE_N].u32, 1));
}

static inline size_t count_lines(const reference_job *job)
{
    return (size_t)job->args[LINE_OUTER].u32 * inner_of(job);
}

static inline size_t count_line_parts(const reference_job *job)
{
    return divide_up(count_lines(job), lines_in_part(job));
}

static inline void for_lines_of_part(const reference_job *job, size_t part,
                                     void (*compute)(const reference_job *job, size_t line))
{
    size_t end = min_u64((part + 1) * lines_in_part(job), count_lines(job));
    for (size_t line = part * lines_in_part(job); line < end; line++)
        compute(job, line);
}

static inline size_t index_in_line(const reference_job *job, size_t line, size_t term)
{
    size_t inner = inner_of(job);
    return (line / inner * job->args[LINE_N].u32 + term) * inner + line % inner;
}

/* Reads a line's terms from `first` on, and gives their number. */
static inline size_t read_piece(const reference_job *job, size_t arg, size_t line, size_t first,
                                double out[LINE_PIECE])
{
    size_t count = min_u64(LINE_PIECE, job->args[LINE_N].u32 - first);
    job->read(job, arg, index_in_line(job, line, first), inner_of(job), count, out);
    return count;
}

static inline double roundoff_of(const reference_job *job)
{
    return job->dtype == KTUNE_F64 ? 0x1p-53 : 0x1p-24;
}

/* Roundings of mixed sign add up as the root of their number. However long a line is, a kernel may
 * add only so many of its terms one after another. */
static inline double growth_of(const reference_job *job)
{
    return sqrt(fmin(job->args[LINE_N].u32, 1024));
}
