/* The micro_kernels of one instruction set and one real type. */
#include "kernels/common/cpu/product/copy.h"
#include "kernels/common/cpu/product/finish.h"
#include "kernels/common/cpu/product/grid.h"
#include "kernels/common/cpu/product/small.h"
#include "kernels/common/cpu/product/thin.h"
#include "kernels/common/cpu/product/tiles.h"

#define DEFINE_PACKED(rows, width)                                      \
    static TARGET void packed_##rows##x##width(const packed_tile *tile) \
    {                                                                   \
        update_packed(tile, rows, width);                               \
    }

#define DEFINE_PLAIN(width)                            \
    static TARGET void plain_##width(plain_tile *tile) \
    {                                                  \
        update_plain(tile, PLAIN_ROWS, width);         \
    }

#define LIST_PACKED(rows, width) {rows, (size_t)LANES * (width), packed_##rows##x##width},

PACKED_TILES(DEFINE_PACKED)
DEFINE_PLAIN(1)
DEFINE_PLAIN(2)
DEFINE_PLAIN(3)

static const packed_kernel packed[] = {PACKED_TILES(LIST_PACKED)};

const micro_kernels SIMD_NAME(gemm_kernels) = {
    .real = REAL,
    .lanes = LANES,
    .packed = packed,
    .packed_count = sizeof packed / sizeof *packed,
    .plain_rows = PLAIN_ROWS,
    .plain = {plain_1, plain_2, plain_3},
    .dot_rows = dot_rows,
    .add_rows = add_rows,
    .dot_grid = dot_grid,
    .copy = copy,
    .transpose = transpose,
    .pick = pick,
    .multiply_small = multiply_small,
    .dot_pairs = dot_pairs,
    .finish = finish,
};
