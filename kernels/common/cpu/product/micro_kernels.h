/* The inner loops, which micro_kernels.simd.c provides for each instruction set. They compute in
 * one type, called real: f64, or f32, for which a matrix or an output may also be f16 or bf16. */
#pragma once

#include "kernels/common/cpu/lookahead.h"
#include "kernels/common/cpu/product/matrix.h"

enum {
    MAX_TILE_BYTES = 24 * 64,
    PACKED_TURN = 4, /* the steps of k in one turn of a tile's loop */
    PLAIN_TURN = 8,
    PLAIN_VECTORS = 3, /* in a row of the widest plain tile */
    THIN_ROWS = 8      /* that a thin kernel reads at once */
};

/* C = alpha A B + beta C for one whole tile, from a packed panel of each operand. */
typedef struct packed_tile {
    size_t depth;
    const void *a, *b;
    const char *upcoming; /* a cache line for each turn, to bring into L2 meanwhile */
    void *c;
    size_t ldc;
    double alpha, beta;
} packed_tile;

typedef struct packed_kernel {
    size_t rows, columns;
    void (*update)(const packed_tile *tile);
} packed_kernel;

/* C = A B, or C += A B, for one whole tile. All three are row-major. */
typedef struct plain_tile {
    size_t depth;
    const void *a, *b;
    void *c;
    size_t lda, ldb, ldc;
    bool accumulate;
    lookahead upcoming;
} plain_tile;

/* Of the next plain tile, in vectors. Four are better taken as two and two than as three and one.
 */
static inline size_t next_width(size_t lanes, size_t columns_left)
{
    size_t vectors = divide_up(columns_left, lanes);
    return vectors == PLAIN_VECTORS + 1 ? vectors / 2 : min_u64(vectors, PLAIN_VECTORS);
}

struct product;

/* A `from` in these has a column_step of 1. */
typedef void copy_kernel(void *to, size_t to_step, const matrix *from);
typedef void thin_kernel(void *sums, const matrix *from, const void *x);

typedef struct micro_kernels {
    ktune_dtype real;
    size_t lanes;
    const packed_kernel *packed;
    size_t packed_count;
    size_t plain_rows;
    void (*plain[PLAIN_VECTORS])(plain_tile *tile); /* with rows of 1, 2 and 3 vectors */
    thin_kernel *dot_rows;                          /* sums += from x */
    thin_kernel *add_rows;                          /* sums += x from */
    copy_kernel *copy, *transpose;                  /* into reals */
    copy_kernel *pick;                              /* as `copy`, but for any column_step */
    /* As dot_rows, for two or more rows of reals. Each has a row of sums, padded to a multiple
     * of 4. */
    void (*dot_grid)(void *sums, size_t sums_step, const matrix *from, const matrix *x);
    /* For an A and a C of reals, a B that is contiguous along n, and no epilogue but alpha and
     * beta. */
    void (*multiply_small)(const struct product *problem);
    /* The dot product of each row of `a` with the same row of `b`. Both are contiguous along k. */
    void (*dot_pairs)(void *out_sums, const matrix *a, const matrix *b);
    void (*finish)(const output *to, const matrix *sums);
} micro_kernels;

/* Those for operands of a type. NULL if the instructions are another architecture's. */
const micro_kernels *micro_kernels_for(isa isa, ktune_dtype type);

/* Copies a matrix with any steps into rows of reals. */
void copy_reals(const micro_kernels *kernels, void *to, size_t to_step, matrix from);

/* Copies any matrix to the corner of `rows` rows of `columns` reals, and clears the rest. */
void gather(const micro_kernels *kernels, void *to, size_t rows, size_t columns, matrix from);

/* As `finish`, for sums whose row_step is 1. */
void finish_transposed(const micro_kernels *kernels, output c, matrix sums);
