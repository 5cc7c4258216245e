/* The two copy_kernels. Where a count is no multiple of a vector, the last vector overlaps the one
 * before it. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/vector.h"

enum { TRANSPOSE_AHEAD = 4 * LINE_BYTES };

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) \
    __builtin_shuffle(a, b, (VECTOR_OF(lane_bits, sizeof(chunk))){__VA_ARGS__})
#endif

#if REAL_BITS == 64
#define ZIP(a, b, half) SHUFFLE(a, b, half, (half) + 2)
#else
#define ZIP(a, b, half) SHUFFLE(a, b, 2 * (half), 2 * (half) + 4, 2 * (half) + 1, 2 * (half) + 5)
#endif

static INLINE void copy_row(ktune_dtype type, real *to, const char *from, size_t count)
{
    size_t size = size_of(type);
    if (count >= LANES) {
        for (size_t next = 0; next < count; next += LANES) {
            size_t i = min_u64(next, count - LANES);
            store(to + i, load_as(type, from + i * size));
        }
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
                                    size_t step_bytes)
{
    chunk rows[CHUNK_LANES], zipped[CHUNK_LANES];
    UNROLL
    for (size_t i = 0; i < CHUNK_LANES; i++)
        rows[i] = load_chunk_as(type, from + i * step_bytes);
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
                __builtin_prefetch(corner + i * step + first * size + TRANSPOSE_AHEAD, 0, INTO_L2);
            for (size_t column = first; column < end; column += CHUNK_LANES)
                transpose_square(type, to + column * to_step + row, to_step, corner + column * size,
                                 step);
        }
    }
    for (size_t column = whole; column < from.columns; column++)
        for (size_t row = 0; row < from.rows; row++)
            to[column * to_step + row] = load_one_as(type, from.data + row * step + column * size);
}

static TARGET void transpose(void *to, size_t to_step, const matrix *from)
{
    FOR_TYPE(from->type, transpose_as, to, to_step, *from);
}
