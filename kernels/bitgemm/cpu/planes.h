/* Bit planes on the host. A line is a row of A or a column of op(B), and a run is 512 of its
 * elements. A packed line has each run's planes in turn, and each of those fills a cache line.
 *
 * The first plane says x >= 0 and the last says x > 0; binary has one plane for both. Bits past the
 * end of a line are 0. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { WORD_BITS = 64, RUN_WORDS = 8, RUN = RUN_WORDS * WORD_BITS };

/* An operand as the caller packed it. A code has as many bits as there are planes. */
typedef struct flat_matrix {
    const uint8_t *bytes;
    size_t rows, columns, planes;
} flat_matrix;

static inline size_t line_words(size_t length, size_t planes)
{
    return (length + RUN - 1) / RUN * RUN_WORDS * planes;
}

void pack_rows(const flat_matrix *from, size_t first, size_t count, uint64_t *out_lines);
/* At most WORD_BITS / planes of them. */
void pack_columns(const flat_matrix *from, size_t first, size_t count, uint64_t *out_lines);
