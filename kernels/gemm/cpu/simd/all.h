/* The micro_kernels of one instruction set and one real type. The including files define:
 *
 *   KERNELS, REAL_BITS        their name, and 32 or 64
 *   TARGET, VECTOR_BYTES      the attribute that enables the instructions, and their width
 *   MULTIPLY_ADD(a, b, c)     a * b + c
 *   PREFETCH_B                1 if the hardware alone is too slow to stream B from L2, else 0
 *   PACKED_TILES(X)           X(rows, vectors) for each shape of a packed tile
 *   PLAIN_ROWS                of a plain tile: 4 or 8
 *   FROM_F16, TO_F16, EXTEND  if instructions convert f16, and zero-extend 16 bits to 32 */
#pragma once

#include "kernels/gemm/cpu/simd/copy.h"
#include "kernels/gemm/cpu/simd/finish.h"
#include "kernels/gemm/cpu/simd/thin.h"
#include "kernels/gemm/cpu/simd/tiles.h"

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

const micro_kernels KERNELS = {.real = REAL,
                               .lanes = LANES,
                               .packed = packed,
                               .packed_count = sizeof packed / sizeof *packed,
                               .plain_rows = PLAIN_ROWS,
                               .plain = {plain_1, plain_2, plain_3},
                               .dot_rows = dot_rows,
                               .add_rows = add_rows,
                               .copy = copy,
                               .transpose = transpose,
                               .finish = finish};
