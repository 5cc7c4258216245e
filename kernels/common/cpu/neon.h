/* NEON. It has 32 registers. */
#pragma once

#include <arm_neon.h>

/* GCC's early scheduling hoists the loads of a tile until its sums spill. */
#if !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")
#endif

#define SIMD_ISA NEON
#define TARGET
#define VECTOR_BYTES 16

#if REAL_BITS == 64
#define MULTIPLY_ADD(a, b, c) vfmaq_f64(c, a, b)
#else
#define MULTIPLY_ADD(a, b, c) vfmaq_f32(c, a, b)
#define FROM_F16(value) vcvt_f32_f16((float16x4_t)(value))
#define TO_F16(value) vcvt_f16_f32(value)
#endif
