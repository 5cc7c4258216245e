/* AVX2 with FMA and F16C. It has 16 registers. */
#pragma once

#include <immintrin.h>

#define SIMD_ISA AVX2
#define TARGET __attribute__((target("avx2,fma,f16c")))
#define VECTOR_BYTES 32
#define STREAM(to, value) _mm256_stream_si256(to, (__m256i)(value))
#define MASK_BYTES 2
#define LOAD_BYTES load_in_pieces
#define STORE_BYTES(to, value, count) store_in_pieces(to, (__m256i)(value), count)

/* Masks take whole words, so two bytes may be left over. */
static INLINE __m256i load_in_pieces(const char *from, size_t count)
{
    __m256i ends = _mm256_setr_epi32(3, 7, 11, 15, 19, 23, 27, 31);
    __m256i words = _mm256_maskload_epi32((const int *)from,
                                          _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count), ends));
    if (count % 4 == 0)
        return words;
    __m256i is_last = _mm256_cmpeq_epi32(_mm256_set1_epi32((int)count + 1), ends);
    return words | (is_last & _mm256_set1_epi32(*(const uint16_t *)(from + count - 2)));
}

/* A masked store takes AMD's cores before Zen 4 some twenty cycles. */
static INLINE void store_in_pieces(char *to, __m256i value, size_t count)
{
    __m128i rest = _mm256_castsi256_si128(value);
    if (count & 16) {
        _mm_storeu_si128((__m128i *)to, rest);
        rest = _mm256_extracti128_si256(value, 1);
    }
    if (count & 8) {
        _mm_storeu_si64(to + (count & 16), rest);
        rest = _mm_srli_si128(rest, 8);
    }
    if (count & 4) {
        _mm_storeu_si32(to + (count & 24), rest);
        rest = _mm_srli_si128(rest, 4);
    }
    if (count & 2)
        _mm_storeu_si16(to + (count & 28), rest);
}

#if REAL_BITS == 64
#define MULTIPLY_ADD _mm256_fmadd_pd
#define GREATER _mm256_max_pd
#else
#define MULTIPLY_ADD _mm256_fmadd_ps
#define GREATER _mm256_max_ps
#define FROM_F16(value) _mm256_cvtph_ps((__m128i)(value))
#define TO_F16(value) _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT)
#define STREAM_HALVES(to, value) _mm_stream_si128(to, (__m128i)(value))
#define EXTEND(value) _mm256_cvtepu16_epi32((__m128i)(value))
#define SHORTEN(value)                                         \
    _mm_packus_epi32(_mm256_castsi256_si128((__m256i)(value)), \
                     _mm256_extracti128_si256((__m256i)(value), 1))
#endif
