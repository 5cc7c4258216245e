/* AVX2, which counts ones by looking up each half of a byte. */
#if defined(__x86_64__)
#include <immintrin.h>
#include <stdint.h>

#define SWEEP bit_sweep_avx2
#define TARGET __attribute__((target("avx2")))
#define TILE_ROWS 2

typedef uint64_t words __attribute__((vector_size(32)));

/* One table gives 4 plus the ones, and the other 4 less them. So the instruction that sums a word's
 * differences also adds the two halves. */
TARGET static inline words count_ones(words value)
{
    const __m256i ones =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i four = _mm256_set1_epi8(4), half = _mm256_set1_epi8(15);
    __m256i low = _mm256_shuffle_epi8(_mm256_add_epi8(four, ones), (__m256i)value & half);
    __m256i high = _mm256_shuffle_epi8(_mm256_sub_epi8(four, ones), (__m256i)(value >> 4) & half);
    return (words)_mm256_sad_epu8(low, high);
}

TARGET static inline uint64_t sum_words(words value)
{
    __m128i pair =
        _mm256_castsi256_si128((__m256i)value) + _mm256_extracti128_si256((__m256i)value, 1);
    return (uint64_t)(pair[0] + pair[1]);
}

#include "kernels/bitgemm/cpu/tiles.h"
#endif
