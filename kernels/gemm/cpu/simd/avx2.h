/* AVX2 with FMA and F16C. A tile keeps its sums in 12 of the 16 registers. */
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma,f16c")))
#define VECTOR_BYTES 32
#define PREFETCH_B 0
#define PACKED_TILES(X) \
    X(6, 2)             \
    X(4, 3)
#define PLAIN_ROWS 4

#if REAL_BITS == 64
#define MULTIPLY_ADD _mm256_fmadd_pd
#else
#define MULTIPLY_ADD _mm256_fmadd_ps
#define FROM_F16(value) _mm256_cvtph_ps((__m128i)(value))
#define TO_F16(value) _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT)
#define EXTEND(value) _mm256_cvtepu16_epi32((__m128i)(value))
#endif

#include "kernels/gemm/cpu/simd/all.h"
#endif
