/* AVX-512. A tile keeps its sums in 24 of the 32 registers. */
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma")))
#define VECTOR_BYTES 64
#define PREFETCH_B 1
#define PACKED_TILES(X) \
    X(12, 2)            \
    X(8, 3)             \
    X(6, 4)
#define PLAIN_ROWS 8

#if REAL_BITS == 64
#define MULTIPLY_ADD _mm512_fmadd_pd
#else
#define MULTIPLY_ADD _mm512_fmadd_ps
#define FROM_F16(value) _mm512_cvtph_ps((__m256i)(value))
#define TO_F16(value) _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT)
#define EXTEND(value) _mm512_cvtepu16_epi32((__m256i)(value))
#endif

#include "kernels/gemm/cpu/simd/all.h"
#endif
