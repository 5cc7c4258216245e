/* The loops that each instruction set has. */
#pragma once

#include "kernels/bitgemm/cpu/planes.h"

/* Some packed lines of A by some of B. */
typedef struct bit_block {
    const uint64_t *a, *b;
    size_t rows, columns, k, planes;
    float *c;
    size_t ldc;
    float scale;
} bit_block;

typedef void bit_sweep(const bit_block *block);

bit_sweep bit_sweep_portable, bit_sweep_avx2, bit_sweep_avx512;
