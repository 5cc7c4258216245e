/* The two thin_kernels. Define what vector_template.h asks for first.
 *
 * Both read several rows of the matrix at once, which keeps more cache misses in flight. */
#pragma once

#include "kernels/gemm/cpu/vector_template.h"

enum { STREAMS = 8 };

static INLINE float sum_lanes(vector value)
{
    float sum = 0;
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

/* Rows past the last repeat it, so that the loops have a fixed length. */
static INLINE void find_rows(const float *rows[STREAMS], const float *matrix, size_t step,
                             size_t first, size_t count)
{
    UNROLL
    for (size_t s = 0; s < STREAMS; s++)
        rows[s] = matrix + (first + s < count ? first + s : count - 1) * step;
}

static TARGET void along_lines(float *sums, size_t count, const float *matrix, size_t step,
                               const float *x, size_t depth)
{
    size_t whole = depth - depth % LANES;
    for (size_t first = 0; first < count; first += STREAMS) {
        const float *rows[STREAMS];
        vector partial[STREAMS] = {{0}};
        find_rows(rows, matrix, step, first, count);
        for (size_t p = 0; p < whole; p += LANES) {
            UNROLL
            for (size_t s = 0; s < STREAMS; s++)
                partial[s] = MULTIPLY_ADD(load(rows[s] + p), load(x + p), partial[s]);
        }
        UNROLL
        for (size_t s = 0; s < STREAMS; s++) {
            float sum = sum_lanes(partial[s]);
            for (size_t p = whole; p < depth; p++)
                sum += rows[s][p] * x[p];
            if (first + s < count)
                sums[first + s] += sum;
        }
    }
}

static INLINE void add_row(float *sums, size_t count, const float *row, float weight)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        store(sums + i, MULTIPLY_ADD(BROADCAST(weight), load(row + i), load(sums + i)));
    for (; i < count; i++)
        sums[i] += weight * row[i];
}

static TARGET void across_lines(float *restrict sums, size_t count, const float *matrix,
                                size_t step, const float *x, size_t depth)
{
    size_t whole = count - count % LANES;
    size_t p = 0;
    for (; p + STREAMS <= depth; p += STREAMS) {
        const float *rows = matrix + p * step;
        for (size_t i = 0; i < whole; i += LANES) {
            vector sum = load(sums + i);
            UNROLL
            for (size_t s = 0; s < STREAMS; s++)
                sum = MULTIPLY_ADD(BROADCAST(x[p + s]), load(rows + s * step + i), sum);
            store(sums + i, sum);
        }
        for (size_t i = whole; i < count; i++) {
            UNROLL
            for (size_t s = 0; s < STREAMS; s++)
                sums[i] += x[p + s] * rows[s * step + i];
        }
    }
    for (; p < depth; p++)
        add_row(sums, count, matrix + p * step, x[p]);
}
