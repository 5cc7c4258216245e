/* Rounds a row to i8, in the two passes of general.kc. */
#include "kernels/quantize_rows/cpu/row.h"

#include "kernels/common/cpu/vector.h"

#if REAL_BITS == 32

typedef VECTOR_OF(int32_t, VECTOR_BYTES) integers;

static INLINE bits widest(bits largest, vector numbers)
{
    bits magnitudes = (bits)numbers & 0x7FFFFFFF;
    return CHOOSE((integers)magnitudes > (integers)largest, magnitudes, largest);
}

static INLINE float largest_in(ktune_dtype type, const char *x, size_t count)
{
    size_t whole = count / LANES * LANES;
    bits largest = widest((bits){0}, load_some_as(type, x + whole * size_of(type), count - whole));
    for (size_t i = 0; i < whole; i += LANES)
        largest = widest(largest, load_as(type, x + i * size_of(type)));
    size_t best = 0;
    for (size_t lane = 1; lane < LANES; lane++)
        best = largest[lane] > largest[best] ? lane : best;
    return ((vector)largest)[best];
}

static INLINE void store_codes(int8_t *to, vector numbers, float inverse, size_t count)
{
    vector shifted = MULTIPLY_ADD(numbers, broadcast(inverse), broadcast(0x1.8p23F));
    lane_bytes rounded = low_bytes((bits)shifted);
    memcpy(to, &rounded, count);
}

static INLINE float quantize_as(ktune_dtype type, const char *x, size_t count, int8_t *out_codes)
{
    float largest = largest_in(type, x, count), inverse = largest > 1e-36F ? 127 / largest : 0;
    size_t whole = count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES)
        store_codes(out_codes + i, load_as(type, x + i * size_of(type)), inverse, LANES);
    store_codes(out_codes + whole, load_some_as(type, x + whole * size_of(type), count - whole),
                inverse, count - whole);
    return largest / 127;
}

static TARGET float quantize(ktune_dtype type, const void *x, size_t count, int8_t *out_codes)
{
    return FOR_TYPE(type, quantize_as, x, count, out_codes);
}

const row_quantizer SIMD_NAME(row_quantizers) = {quantize};

#else
const row_quantizer SIMD_NAME(row_quantizers) = {NULL}; /* no row is of f64 */
#endif
