/* AVX-512. It has 32 registers. */
#pragma once

#include <immintrin.h>

#define SIMD_ISA AVX512
#define TARGET __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,bmi2")))
#define VECTOR_BYTES 64
#define STREAM(to, value) _mm512_stream_si512(to, (__m512i)(value))
#define MASK_BYTES 1
#define FIRST_BYTES(count) _bzhi_u64(UINT64_MAX, count)
#define LOAD_BYTES(from, count) _mm512_maskz_loadu_epi8(FIRST_BYTES(count), from)
#define STORE_BYTES(to, value, count) \
    _mm512_mask_storeu_epi8(to, FIRST_BYTES(count), (__m512i)(value))

#if REAL_BITS == 64
#define MULTIPLY_ADD _mm512_fmadd_pd
#define GREATER _mm512_max_pd
#else
#define MULTIPLY_ADD _mm512_fmadd_ps
#define GREATER _mm512_max_ps
#define FROM_F16(value) _mm512_cvtph_ps((__m256i)(value))
#define TO_F16(value) _mm512_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT)
#define STREAM_HALVES(to, value) _mm256_stream_si256(to, (__m256i)(value))
#define EXTEND(value) _mm512_cvtepu16_epi32((__m256i)(value))
#define TO_BF16 round_to_bf16

/* The instruction for this would take subnormal numbers as 0. */
static inline TARGET __attribute__((always_inline)) __m256i round_to_bf16(__m512 value)
{
    const __m512i high_halves = _mm512_zextsi256_si512(
        _mm256_setr_epi16(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31));
    __m512i words = (__m512i)value;
    __mmask16 is_number = _mm512_cmp_ps_mask(value, value, _CMP_ORD_Q);
    __mmask16 is_odd = _mm512_mask_test_epi32_mask(is_number, words, _mm512_set1_epi32(0x10000));
    __m512i raised = _mm512_mask_add_epi32(_mm512_set1_epi32(INT32_MAX), is_number, words,
                                           _mm512_set1_epi32(0x7FFF));
    raised = _mm512_mask_add_epi32(raised, is_odd, raised, _mm512_set1_epi32(1));
    return _mm512_castsi512_si256(_mm512_permutexvar_epi16(high_halves, raised));
}
#endif
