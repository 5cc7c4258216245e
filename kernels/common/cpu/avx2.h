/* AVX2 with FMA and F16C. It has 16 registers. */
#pragma once

#include <immintrin.h>

#define SIMD_ISA AVX2
#define TARGET __attribute__((target("avx2,fma,f16c")))
#define VECTOR_BYTES 32
#define STREAM(to, value) _mm256_stream_si256(to, (__m256i)(value))
#define MASK_BYTES 4
#define FIRST_BYTES(count)                              \
    _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count)), \
                       _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28))
#define LOAD_BYTES(from, count) _mm256_maskload_ps(from, FIRST_BYTES(count))
#define STORE_BYTES(to, value, count) _mm256_maskstore_ps(to, FIRST_BYTES(count), (__m256)(value))

#if REAL_BITS == 64
#define MULTIPLY_ADD _mm256_fmadd_pd
#else
#define MULTIPLY_ADD _mm256_fmadd_ps
#define FROM_F16(value) _mm256_cvtph_ps((__m128i)(value))
#define TO_F16(value) _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT)
#define STREAM_HALVES(to, value) _mm_stream_si128(to, (__m128i)(value))
#define EXTEND(value) _mm256_cvtepu16_epi32((__m128i)(value))
#endif
