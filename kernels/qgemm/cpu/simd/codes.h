/* Decodes a step of codes to floats, in registers. */
#pragma once

#include "backends/dtype.h"
#include "kernels/qgemm/cpu/simd/x86.h"

enum { STEP_VECTORS = STEP / LANES };

/* Types that are decoded alike. The narrow ones go through a table of their values. */
typedef enum code_kind { TWO_BITS, FOUR_BITS, INT8, E4M3, E5M2, UINT4, UINT8 } code_kind;

/* Compiles an inline function for each kind. */
#define FOR_KIND(type, function, ...)                                     \
    (dtypes[type].width == 2           ? function(TWO_BITS, __VA_ARGS__)  \
     : dtypes[type].width == 4         ? function(FOUR_BITS, __VA_ARGS__) \
     : dtypes[type].exponent_bits == 4 ? function(E4M3, __VA_ARGS__)      \
     : dtypes[type].exponent_bits == 5 ? function(E5M2, __VA_ARGS__)      \
                                       : function(INT8, __VA_ARGS__))

/* The same for the loops that also take the kinds with offsets. */
#define FOR_ANY_KIND(type, function, ...)                              \
    (!dtype_has_offsets(type)  ? FOR_KIND(type, function, __VA_ARGS__) \
     : dtypes[type].width == 4 ? function(UINT4, __VA_ARGS__)          \
                               : function(UINT8, __VA_ARGS__))

static INLINE size_t width_of(code_kind kind)
{
    return kind == TWO_BITS ? 2 : kind == FOUR_BITS || kind == UINT4 ? 4 : 8;
}

/* What decoded numbers must still be multiplied by. e4m3 is read with f16's exponent bias. */
static INLINE float factor_of(code_kind kind)
{
    return kind == E4M3 ? 256 : 1;
}

#if defined(SIMD_AVX512)

#define BYTES_TO_HALVES(from) (halves) _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)(from)))
#define BYTES_TO_LANES(from) _mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)(from)))
#define UNSIGNED_TO_LANES(from) _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(from)))

typedef struct code_table {
    vector values;
} code_table;

static INLINE code_table table_of(const float *values)
{
    return (code_table){load(values)};
}

/* The lanes take turns at two words. */
static INLINE void decode_nibbles(const code_table *table, const uint8_t *codes, vector *out)
{
    UNROLL
    for (size_t v = 0; v < STEP_VECTORS; v++) {
        int64_t words;
        memcpy(&words, codes + v * sizeof words, sizeof words);
        out[v] = PICK_LANES(table->values, (bits)_mm512_set1_epi64(words) >> LANE_NUMBERS / 2 * 4);
    }
}

static inline size_t nibble_in(size_t v, size_t lane)
{
    return v * LANES + lane % 2 * 8 + lane / 2;
}

#else

#define BYTES_TO_HALVES(from) (halves) _mm_cvtepi8_epi16(_mm_loadl_epi64((const void *)(from)))
#define BYTES_TO_LANES(from) _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)(from)))
#define UNSIGNED_TO_LANES(from) _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(from)))

/* Nothing looks up 16 floats, but the values are exact in bf16, so two bytes of each will do. */
typedef struct code_table {
    vector values;
    integers low_bytes, high_bytes;
} code_table;

static INLINE code_table table_of(const float *values)
{
    uint8_t low[16], high[16];
    for (size_t code = 0; code < 16; code++) {
        low[code] = ((const uint8_t *)&values[code])[2];
        high[code] = ((const uint8_t *)&values[code])[3];
    }
    return (code_table){load(values), REPEAT_16_BYTES(low), REPEAT_16_BYTES(high)};
}

/* The lower half of each vector takes the even codes, and the upper half the odd. */
static INLINE void decode_nibbles(const code_table *table, const uint8_t *codes, vector *out)
{
    bits nibbles = (bits)REPEAT_16_BYTES(codes) >> LANE_NUMBERS / 4 * 4 & 0x0F0F0F0F;
    integers low = LOOK_UP_BYTES(table->low_bytes, nibbles);
    integers high = LOOK_UP_BYTES(table->high_bytes, nibbles);
    bits pairs[] = {(bits)_mm256_unpacklo_epi8(low, high), (bits)_mm256_unpackhi_epi8(low, high)};
    UNROLL
    for (size_t v = 0; v < STEP_VECTORS; v++)
        out[v] = (vector)(v % 2 ? pairs[v / 2] & 0xFFFF0000 : pairs[v / 2] << 16);
}

static inline size_t nibble_in(size_t v, size_t lane)
{
    return 2 * (v / 2 * 8 + lane % 4 * 2 + v % 2) + lane / 4;
}

#endif

static INLINE vector decode_pairs_of_bits(const code_table *table, const uint8_t *codes, size_t v)
{
    uint32_t word;
    memcpy(&word, codes + v * LANES / 16 * sizeof word, sizeof word);
    bits shifted = word >> (LANE_NUMBERS + (uint32_t)(v * LANES % 16)) * 2;
    return X86(permutevar_ps)(table->values, (integers)shifted);
}

static INLINE void decode_step(code_kind kind, const code_table *table, const uint8_t *codes,
                               vector *out)
{
    if (width_of(kind) == 4) {
        decode_nibbles(table, codes, out);
        return;
    }
    UNROLL
    for (size_t v = 0; v < STEP_VECTORS; v++) {
        const uint8_t *bytes = codes + v * LANES;
        if (kind == TWO_BITS)
            out[v] = decode_pairs_of_bits(table, codes, v);
        else if (kind == E4M3)
            out[v] = FROM_F16(BYTES_TO_HALVES(bytes) << 7 & 0xBF80);
        else if (kind == E5M2)
            out[v] = FROM_F16(BYTES_TO_HALVES(bytes) << 8);
        else if (kind == UINT8)
            out[v] = X86(cvtepi32_ps)(UNSIGNED_TO_LANES(bytes));
        else
            out[v] = X86(cvtepi32_ps)(BYTES_TO_LANES(bytes));
    }
}

static void reorder(ktune_dtype type, float *x, size_t depth)
{
    for (size_t first = 0; first < depth && dtypes[type].width == 4; first += STEP) {
        float step[STEP];
        memcpy(step, x + first, sizeof step);
        for (size_t i = 0; i < STEP; i++)
            x[first + i] = step[nibble_in(i / LANES, i % LANES)];
    }
}
