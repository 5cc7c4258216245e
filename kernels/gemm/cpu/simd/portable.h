/* Any processor, in 16-byte vectors that the compiler maps to what it has, or to scalars. */
#pragma once

#define TARGET
#define VECTOR_BYTES 16
#define PREFETCH_B 0
#define PACKED_TILES(X) \
    X(4, 2)             \
    X(6, 2)
#define PLAIN_ROWS 4
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))

#include "kernels/gemm/cpu/simd/all.h"
