/* What the kernel templates share. The including file first defines:
 *
 *   vector                 a GCC vector of floats
 *   TARGET                 the attribute that enables its instructions
 *   BROADCAST(x)           a vector with x in every lane
 *   MULTIPLY_ADD(a, b, c)  a * b + c
 *   PREFETCH_B             1 if the hardware alone is too slow to stream B from L2, else 0 */
#pragma once

#include "kernels/gemm/cpu/micro_kernels.h"

#include <string.h>

/* Arrays of vectors stay in registers only if every loop over them is unrolled. */
#define UNROLL _Pragma("GCC unroll 16")
#define INLINE TARGET __attribute__((always_inline)) inline

#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

enum { LANES = sizeof(vector) / sizeof(float), INTO_L2 = 2, INTO_L1 = 3 };

static INLINE vector load(const float *from)
{
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

static INLINE void store(float *to, vector value)
{
    memcpy(to, &value, sizeof value);
}
