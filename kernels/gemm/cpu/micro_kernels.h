/* The inner loops that each instruction set provides. */
#pragma once

#include <stddef.h>

enum {
    LINE_FLOATS = 16, /* in a cache line */
    MAX_TILE_FLOATS = 384,
    STEPS_PER_TURN = 4,   /* of k, in one turn of a tile's loop */
    PREFETCH_FLOATS = 256 /* how far past its panel of B a tile may prefetch */
};

/* C = alpha A B + beta C for one whole tile, from a packed panel of each operand. */
typedef struct tile_update {
    size_t depth;
    const float *a, *b;
    const float *upcoming; /* STEPS_PER_TURN * depth floats to bring into L2 meanwhile */
    float *c;
    size_t ldc;
    float alpha, beta;
} tile_update;

typedef struct tile_kernel {
    size_t rows, columns;
    void (*update)(const tile_update *tile);
} tile_kernel;

/* Adds to sums[i], for i below count, the dot product of x and line i of a matrix. */
typedef void thin_kernel(float *sums, size_t count, const float *matrix, size_t step,
                         const float *x, size_t depth);

typedef struct micro_kernels {
    const tile_kernel *tiles;
    size_t tile_count;
    thin_kernel *along_lines;  /* element p of line i is matrix[i * step + p] */
    thin_kernel *across_lines; /* element p of line i is matrix[p * step + i] */
} micro_kernels;
