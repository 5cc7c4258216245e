/* Defines the bit_sweep called SWEEP. A tile of C keeps a vector of counts for each element, and
 * goes along k. The file that includes this one gives:
 *
 *   TARGET, TILE_ROWS    the attribute that enables its instructions, and the rows of a tile
 *   words                a vector of 64-bit words
 *   count_ones(words)    for each word
 *   sum_words(words) */
#pragma once

#include <string.h>

#include "backends/support/numbers.h"
#include "kernels/bitgemm/cpu/sweep.h"
#include "kernels/common/cpu/unroll.h"

enum { TILE_COLUMNS = 4, VECTOR_WORDS = sizeof(words) / sizeof(uint64_t) };

static INLINE words load(const uint64_t *from)
{
    words value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* A dot product is k less its shortfall: the sum of 1 - a b, which is 0 past the end of a line.
 * For binary this gives half of it. */
static INLINE words count_shortfall(const uint64_t *a, const uint64_t *b, size_t planes)
{
    if (planes == 1)
        return count_ones(load(a) ^ load(b));
    words first = load(a), last = load(a + RUN_WORDS), nonzero = ~(first ^ last);
    return count_ones(last ^ (load(b) & nonzero)) +
           count_ones(first ^ (load(b + RUN_WORDS) & nonzero));
}

/* A count fits half a word, so two are summed at once. */
static INLINE void store_row(const bit_block *block, const words counts[TILE_COLUMNS],
                             size_t planes, size_t row, size_t left)
{
    float results[TILE_COLUMNS], *to = block->c + row * block->ldc + left;
    UNROLL
    for (size_t j = 0; j < TILE_COLUMNS; j += 2) {
        uint64_t pair = sum_words(counts[j] | counts[j + 1] << 32) * (2 / planes);
        results[j] = (float)((int32_t)block->k - (int32_t)(uint32_t)pair) * block->scale;
        results[j + 1] = (float)((int32_t)block->k - (int32_t)(pair >> 32)) * block->scale;
    }
    if (left + TILE_COLUMNS <= block->columns)
        memcpy(to, results, sizeof results);
    else
        memcpy(to, results, (block->columns - left) * sizeof *results);
}

static INLINE void multiply_tile(const bit_block *block, size_t planes, size_t rows, size_t top,
                                 size_t left)
{
    size_t pitch = line_words(block->k, planes);
    const uint64_t *a = block->a + top * pitch, *b[TILE_COLUMNS];
    words counts[TILE_ROWS][TILE_COLUMNS];
    UNROLL
    for (size_t j = 0; j < TILE_COLUMNS; j++) {
        b[j] = block->b + min_u64(left + j, block->columns - 1) * pitch;
        UNROLL
        for (size_t i = 0; i < rows; i++)
            counts[i][j] = (words){0};
    }
    for (size_t run = 0; run < pitch; run += RUN_WORDS * planes) {
        NO_UNROLL
        for (size_t word = run; word < run + RUN_WORDS; word += VECTOR_WORDS) {
            UNROLL
            for (size_t i = 0; i < rows; i++) {
                UNROLL
                for (size_t j = 0; j < TILE_COLUMNS; j++)
                    counts[i][j] += count_shortfall(a + i * pitch + word, b[j] + word, planes);
            }
        }
    }
    UNROLL
    for (size_t i = 0; i < rows; i++)
        store_row(block, counts[i], planes, top + i, left);
}

static INLINE void sweep(const bit_block *block, size_t planes)
{
    size_t top = 0;
    for (; top + TILE_ROWS <= block->rows; top += TILE_ROWS)
        for (size_t left = 0; left < block->columns; left += TILE_COLUMNS)
            multiply_tile(block, planes, TILE_ROWS, top, left);
    for (; TILE_ROWS > 1 && top < block->rows; top++)
        for (size_t left = 0; left < block->columns; left += TILE_COLUMNS)
            multiply_tile(block, planes, 1, top, left);
}

TARGET void SWEEP(const bit_block *block)
{
    if (block->planes == 1)
        sweep(block, 1);
    else
        sweep(block, 2);
}
