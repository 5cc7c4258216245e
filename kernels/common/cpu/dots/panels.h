/* What every dot_unit does in vectors: packing, and scaling. Words pass through f32 unchanged. */
#pragma once

#include "kernels/common/cpu/dots/unit.h"
#include "kernels/common/cpu/shuffle.h"

enum { BYTES_AHEAD = 4 * LINE_BYTES, ROWS_AHEAD = 8 };

static TARGET void copy_rows(char *strip, size_t row_bytes, size_t words, const matrix *from)
{
    size_t bytes = from->columns * size_of(from->type), step = from->row_step * size_of(from->type);
    const char *row = from->data;
    for (size_t left = from->rows; left > 0; left--, row += step, strip += row_bytes) {
        for (size_t at = 0; at < words * WORD_BYTES; at += VECTOR_BYTES)
            store(strip + at, at + VECTOR_BYTES <= bytes ? load(row + at)
                              : at < bytes               ? load_bytes(row + at, bytes - at)
                                                         : broadcast(0));
    }
}

static INLINE void pack_square(char *to, const char *from, size_t rows, size_t bytes, size_t step)
{
    vector square[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++, from += step) {
        square[i] = i < rows ? load_bytes(from, bytes) : broadcast(0);
        __builtin_prefetch(from + BYTES_AHEAD, 0, INTO_L2);
    }
    transpose_vectors(square);
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        store(to + i * LINE_BYTES, square[i]);
}

static TARGET void pack_rows(char *panel, size_t words, const char *from, size_t rows, size_t bytes,
                             size_t step_bytes)
{
    for (size_t word = 0; word < words; word += LANES) {
        size_t start = min_u64(word * WORD_BYTES, bytes);
        for (size_t row = 0; row < PANEL_COLUMNS; row += LANES)
            pack_square(panel + word * LINE_BYTES + row * WORD_BYTES,
                        from + row * step_bytes + start, rows - min_u64(row, rows),
                        min_u64(bytes - start, VECTOR_BYTES), step_bytes);
    }
}

static INLINE bits bf16_in_high_halves(matrix from, size_t row, size_t column)
{
    if (row >= from.rows || column >= from.columns)
        return (bits){0};
    const uint16_t *first = (const uint16_t *)from.data + row * from.row_step + column;
    __builtin_prefetch(first + ROWS_AHEAD * from.row_step, 0, INTO_L2);
    return (bits)(column + LANES <= from.columns
                      ? load_as(KTUNE_BF16, first)
                      : load_some_as(KTUNE_BF16, first, from.columns - column));
}

static TARGET void pack_columns(char *panels, size_t panel_bytes, size_t words, const matrix *from)
{
    matrix all = *from;
    for (size_t word = 0; word < words; word++) {
        for (size_t column = 0; column < round_up(all.columns, PANEL_COLUMNS); column += LANES) {
            bits pairs = bf16_in_high_halves(all, 2 * word, column) >> 16 |
                         bf16_in_high_halves(all, 2 * word + 1, column);
            store(panels + column / PANEL_COLUMNS * panel_bytes + word * LINE_BYTES +
                      column % PANEL_COLUMNS * WORD_BYTES,
                  (vector)pairs);
        }
    }
}

/* Adds the sums of one block, which are floats or integers, times the block's scale. */
static INLINE void add_scaled(word_format format, float *to, bits sums, float scale,
                              bool accumulate)
{
    typedef VECTOR_OF(int32_t, VECTOR_BYTES) integers;
    vector value =
        sums_floats(format) ? (vector)sums : __builtin_convertvector((integers)sums, vector);
    store(to, accumulate ? (vector)MULTIPLY_ADD(value, broadcast(scale), load(to)) : value * scale);
}

static INLINE void add_integers(float *to, bits sums, bool accumulate)
{
    store(to, (vector)(accumulate ? sums + (bits)load(to) : sums));
}
