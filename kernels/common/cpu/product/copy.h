/* The copy_kernels. Where a count is no multiple of a vector, the last vector overlaps the one
 * before it. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/shuffle.h"

enum { BYTES_AHEAD = 4 * LINE_BYTES };

typedef VECTOR_OF(lane_bits, sizeof(chunk)) chunk_bits;

#if REAL_BITS == 64
#define ZIP(a, b, half) SHUFFLE(a, b, chunk_bits, half, (half) + 2)
#else
#define ZIP(a, b, half) \
    SHUFFLE(a, b, chunk_bits, 2 * (half), 2 * (half) + 4, 2 * (half) + 1, 2 * (half) + 5)
#endif

static INLINE void copy_row(ktune_dtype type, real *to, const char *from, size_t count)
{
    size_t size = size_of(type);
    if (count >= LANES) {
        for (size_t next = 0; next < count; next += LANES) {
            size_t i = min_u64(next, count - LANES);
            store(to + i, load_as(type, from + i * size));
        }
    } else if (VECTOR_BYTES == LINE_BYTES) { /* where masks cost nothing */
        store_some_as(REAL, to, load_some_as(type, from, count), count);
    } else if (count >= CHUNK_LANES) {
        for (size_t next = 0; next < count; next += CHUNK_LANES) {
            size_t i = min_u64(next, count - CHUNK_LANES);
            chunk value = load_chunk_as(type, from + i * size);
            memcpy(to + i, &value, sizeof value);
        }
    } else {
        for (size_t i = 0; i < count; i++)
            to[i] = load_one_as(type, from + i * size);
    }
}

static INLINE void copy_as(ktune_dtype type, real *to, size_t to_step, matrix from)
{
    for (size_t row = 0; row < from.rows; row++)
        copy_row(type, to + row * to_step, from.data + row * from.row_step * size_of(type),
                 from.columns);
}

static TARGET void copy(void *to, size_t to_step, const matrix *from)
{
    FOR_TYPE(from->type, copy_as, to, to_step, *from);
}

static INLINE void transpose_square(ktune_dtype type, real *to, size_t to_step, const char *from,
                                    size_t step_bytes, size_t count)
{
    chunk rows[CHUNK_LANES], zipped[CHUNK_LANES];
    UNROLL
    for (size_t i = 0; i < CHUNK_LANES; i++)
        rows[i] = load_chunk_as(type, from + min_u64(i, count - 1) * step_bytes);
    UNROLL
    for (size_t round = 1; round < CHUNK_LANES; round *= 2) {
        UNROLL
        for (size_t i = 0; i < CHUNK_LANES / 2; i++) {
            zipped[2 * i] = ZIP(rows[i], rows[i + CHUNK_LANES / 2], 0);
            zipped[2 * i + 1] = ZIP(rows[i], rows[i + CHUNK_LANES / 2], 1);
        }
        UNROLL
        for (size_t i = 0; i < CHUNK_LANES; i++)
            rows[i] = zipped[i];
    }
    UNROLL
    for (size_t i = 0; i < CHUNK_LANES; i++)
        memcpy(to + i * to_step, &rows[i], sizeof(chunk));
}

static INLINE void transpose_wide_square(ktune_dtype type, real *to, size_t to_step,
                                         const char *from, size_t step_bytes, size_t columns)
{
    vector rows[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++, from += step_bytes) {
        rows[i] = load_some_as(type, from, columns);
        __builtin_prefetch(from + BYTES_AHEAD, 0, INTO_L2);
    }
    transpose_vectors(rows);
    UNROLL
    for (size_t i = 0; i < LANES; i++, to += to_step)
        if (i < columns)
            store(to, rows[i]);
}

/* There are at least as many rows as lanes. */
static INLINE void transpose_wide(ktune_dtype type, real *to, size_t to_step, matrix from)
{
    size_t size = size_of(type), step = from.row_step * size;
    for (size_t first = 0; first < from.columns; first += LINE_BYTES / size) {
        size_t end = min_u64(first + LINE_BYTES / size, from.columns);
        for (size_t next = 0; next < from.rows; next += LANES) {
            size_t row = min_u64(next, from.rows - LANES);
            if (from.columns < LANES)
                transpose_wide_square(type, to + row, to_step, from.data + row * step, step,
                                      from.columns);
            for (size_t at = first; at < end && from.columns >= LANES; at += LANES) {
                size_t column = min_u64(at, from.columns - LANES);
                transpose_wide_square(type, to + column * to_step + row, to_step,
                                      from.data + row * step + column * size, step, LANES);
            }
        }
    }
}

/* Takes a whole cache line from each of a few rows before it moves down, since rows that are a
 * power of two apart evict each other. */
static INLINE void transpose_as(ktune_dtype type, real *to, size_t to_step, matrix from)
{
    size_t size = size_of(type), step = from.row_step * size;
    size_t whole = from.rows < CHUNK_LANES ? 0 : from.columns - from.columns % CHUNK_LANES;
    for (size_t first = 0; first < whole; first += LINE_BYTES / size) {
        size_t end = min_u64(first + LINE_BYTES / size, whole);
        for (size_t next = 0; next < from.rows; next += CHUNK_LANES) {
            size_t row = min_u64(next, from.rows - CHUNK_LANES);
            const char *corner = from.data + row * step;
            UNROLL
            for (size_t i = 0; i < CHUNK_LANES; i++)
                __builtin_prefetch(corner + i * step + first * size + BYTES_AHEAD, 0, INTO_L2);
            for (size_t column = first; column < end; column += CHUNK_LANES)
                transpose_square(type, to + column * to_step + row, to_step, corner + column * size,
                                 step, CHUNK_LANES);
        }
    }
    /* Fewer rows spill into the next column's place, which is written afterwards. */
    if (whole == 0 && from.rows > 1 && to_step == from.rows)
        for (; whole + CHUNK_LANES < from.columns; whole += CHUNK_LANES)
            transpose_square(type, to + whole * to_step, to_step, from.data + whole * size, step,
                             from.rows);
    for (size_t column = whole; column < from.columns; column++)
        for (size_t row = 0; row < from.rows; row++)
            to[column * to_step + row] = load_one_as(type, from.data + row * step + column * size);
}

static TARGET void transpose(void *to, size_t to_step, const matrix *from)
{
    if (LANES > CHUNK_LANES && from->rows >= LANES && 3 * from->columns >= LANES - 1)
        FOR_TYPE(from->type, transpose_wide, to, to_step, *from);
    else
        FOR_TYPE(from->type, transpose_as, to, to_step, *from);
}

/* Reads no further than the last element that it takes. */
static INLINE void pick_every_other(ktune_dtype type, real *to, const char *from, size_t count)
{
    size_t size = size_of(type);
    for (; count > LANES; count -= LANES, to += LANES, from += 2 * size * LANES)
        store(to, even_lanes(load_as(type, from), load_as(type, from + LANES * size)));
    size_t span = 2 * count - 1, first = min_u64(span, LANES);
    vector rest = even_lanes(load_some_as(type, from, first),
                             load_some_as(type, from + first * size, span - first));
    store_some_as(REAL, to, rest, count);
}

static INLINE void pick_as(ktune_dtype type, real *to, size_t to_step, matrix from)
{
    for (size_t row = 0; row < from.rows; row++) {
        const char *elements = from.data + row * from.row_step * size_of(type);
        __builtin_prefetch(elements + BYTES_AHEAD, 0, INTO_L2);
        if (from.column_step == 2 && from.columns > CHUNK_LANES) {
            pick_every_other(type, to + row * to_step, elements, from.columns);
            continue;
        }
        for (size_t i = 0; i < from.columns; i++)
            to[row * to_step + i] =
                load_one_as(type, elements + i * from.column_step * size_of(type));
    }
}

static TARGET void pick(void *to, size_t to_step, const matrix *from)
{
    FOR_TYPE(from->type, pick_as, to, to_step, *from);
}
