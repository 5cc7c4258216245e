/* They compute in f64, in which a quotient of two floats is a tie only if the exact one is. */
#include "runtime/packed/loops.h"

#include "kernels/common/cpu/vector.h"

#if REAL_BITS == 64

typedef VECTOR_OF(float, VECTOR_BYTES / 2) floats;
typedef VECTOR_OF(uint8_t, LANES) bytes;

static const uint64_t SIGN = UINT64_C(1) << 63;

static INLINE vector widen(const float *from)
{
    floats value;
    memcpy(&value, from, sizeof value);
    return __builtin_convertvector(value, vector);
}

/* The compiler vectorizes this as it is. */
static TARGET uint32_t find_peak(const float *numbers, size_t count)
{
    int32_t peak = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t magnitude;
        memcpy(&magnitude, &numbers[i], sizeof magnitude);
        magnitude &= INT32_MAX;
        peak = magnitude > peak ? magnitude : peak;
    }
    return (uint32_t)peak;
}

static TARGET void add_magnitudes(magnitudes *total, const float *numbers, size_t count,
                                  double threshold)
{
    vector sums[GROUP_LENGTH / LANES];
    bits counts = {0};
    memcpy(sums, total->sums, sizeof sums);
    for (size_t first = 0; first < count; first += GROUP_LENGTH) {
        UNROLL
        for (size_t v = 0; v < GROUP_LENGTH / LANES; v++) {
            bits magnitude = (bits)widen(numbers + first + v * LANES) & ~SIGN;
            bits is_above = ~(bits)((vector)magnitude <= threshold);
            sums[v] += (vector)(magnitude & is_above);
            counts -= is_above;
        }
    }
    memcpy(total->sums, sums, sizeof sums);
    for (size_t lane = 0; lane < LANES; lane++)
        total->count += counts[lane];
}

/* In a sum with a far larger number, the hardware rounds to a whole number of steps, and leaves
 * that number in the lowest bits. The exponents have f64's bias. */
static INLINE bits count_steps(vector number, bits step_exponent)
{
    return (bits)(number + (vector)((step_exponent + 52) << 52 | UINT64_C(1) << 51));
}

/* The hidden bit, and a carry from rounding, both add to the exponent's field. */
static INLINE bits float_code(vector number, uint64_t exponent_bits, uint64_t fraction_bits)
{
    uint64_t least = 1023 + 2 - (UINT64_C(1) << (exponent_bits - 1));
    vector magnitude = (vector)((bits)number & ~SIGN),
           smallest = (vector)((least << 52) + (bits){0});
    bits exponent = CHOOSE(magnitude < smallest, (bits)smallest, (bits)magnitude) >> 52;
    return (bits)number >> 63 << (exponent_bits + fraction_bits) |
           (((exponent - least) << fraction_bits) +
            count_steps(magnitude, exponent - fraction_bits));
}

static INLINE bits code_of(dtype_traits type, vector number, vector scale, double threshold)
{
    if (type.coding == CODING_BINARY)
        return -(bits)(number >= 0);
    if (type.coding == CODING_TERNARY)
        return 1 - (bits)(number > threshold) + (bits)(number < -threshold);
    /* No scale is so small that a quotient rounds to less than the range's low end. */
    vector divisor = (vector)CHOOSE(scale > 0, (bits)scale, (bits)broadcast(1));
    vector quotient = (vector)((bits)(scale > 0) & (bits)(number / divisor));
    quotient =
        (vector)CHOOSE(quotient < type.greatest, (bits)quotient, (bits)broadcast(type.greatest));
    if (type.coding == CODING_FLOAT)
        return float_code(quotient, type.exponent_bits, type.width - 1 - type.exponent_bits);
    return count_steps(quotient, 1023 + (bits){0});
}

static TARGET void choose_codes(const dtype_traits *given, const float *numbers,
                                const float *scales, size_t count, double threshold,
                                uint8_t *out_codes)
{
    dtype_traits type = *given;
    for (size_t i = 0; i < count; i += LANES) {
        bytes codes = __builtin_convertvector(
            code_of(type, widen(numbers + i), widen(scales + i), threshold), bytes);
        memcpy(out_codes + i, &codes, sizeof codes);
    }
}

const quantizer_loops SIMD_NAME(quantizers) = {find_peak, add_magnitudes, choose_codes};

#else

const quantizer_loops SIMD_NAME(quantizers) = {0};

#endif
