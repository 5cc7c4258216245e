/* A piece of W as the vector loops read it. They need the canonical layout, rows that begin on a
 * byte, and blocks whose depth is a multiple of 16 or covers k. */
#pragma once

#include "kernels/qgemm/cpu/sweep.h"

enum {
    LEAST_BLOCK = 16,
    MOST_LANES = 16,
    MAX_STRIP_SCALES = PATCH_W_ROWS * (MAX_PIECE_DEPTH / LEAST_BLOCK + MOST_LANES)
};

/* Where the piece has fewer rows, its last one fills the rest. */
typedef struct strip {
    ktune_dtype type;
    const float *values; /* of each code */
    size_t rows, depth;
    const uint8_t *codes[PATCH_W_ROWS];
    /* The code at depth p has scales[row][p >> block_shift]. A vector of zeros follows the last. */
    const float *scales[PATCH_W_ROWS];
    size_t block_shift;
    size_t ahead; /* from a code to its like in the thread's next strip, in bytes */
    float widened[2 * MAX_STRIP_SCALES]; /* an offset lies MAX_STRIP_SCALES after its scale */
} strip;

static inline size_t row_bytes_of(const weights *w)
{
    return w->row_step * w->slot_bits / 8;
}

/* The place may lie outside the buffer. */
static inline __attribute__((always_inline)) void prefetch_beyond(const void *start, size_t bytes)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)start + bytes), 0, INTO_L2);
}

void find_strip(const problem *problem, const piece *piece, strip *out_strip);
