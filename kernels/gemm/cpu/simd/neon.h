/* NEON. A tile keeps its sums in 24 of the 32 registers. */
#pragma once

#if defined(__aarch64__)
#include <arm_neon.h>

/* GCC's early scheduling hoists the loads of A until the sums spill. */
#if !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")
#endif

#define TARGET
#define VECTOR_BYTES 16
#define PREFETCH_B 0
#define PACKED_TILES(X) \
    X(8, 3)             \
    X(6, 4)
#define PLAIN_ROWS 8

#if REAL_BITS == 64
#define MULTIPLY_ADD(a, b, c) vfmaq_f64(c, a, b)
#else
#define MULTIPLY_ADD(a, b, c) vfmaq_f32(c, a, b)
#define FROM_F16(value) vcvt_f32_f16((float16x4_t)(value))
#define TO_F16(value) vcvt_f16_f32(value)
#endif

#include "kernels/gemm/cpu/simd/all.h"
#endif
