/* In f64, a quotient of two floats is a tie only if the exact one is. f32 is quicker, and good
 * enough for all but those near a tie. */
#include "runtime/packed/loops.h"

#include "backends/support/numbers.h"
#include "kernels/common/cpu/vector.h"
#include "runtime/packed/layout.h"

typedef VECTOR_OF(float, LANES * sizeof(float)) floats;

enum { FRACTION_BITS = REAL_BITS == 64 ? 52 : 23, BIAS = REAL_BITS == 64 ? 1023 : 127 };
static const lane_bits ONE = 1, SIGN = (lane_bits)1 << (REAL_BITS - 1);

static INLINE vector load_floats(const float *from)
{
    floats value;
    memcpy(&value, from, sizeof value);
    return __builtin_convertvector(value, vector);
}

/* In a sum with a far larger number, the hardware rounds to a whole number of steps, and leaves
 * that number in the lowest bits. The exponents have a real's bias. */
static INLINE bits count_steps(vector number, bits step_exponent)
{
    return (bits)(number + (vector)((step_exponent + FRACTION_BITS) << FRACTION_BITS |
                                    ONE << (FRACTION_BITS - 1)));
}

/* The hidden bit, and a carry from rounding, both add to the exponent's field. */
static INLINE bits float_code(vector number, lane_bits exponent_bits, lane_bits fraction_bits)
{
    lane_bits least = BIAS + 2 - (ONE << (exponent_bits - 1));
    vector magnitude = (vector)((bits)number & ~SIGN),
           smallest = (vector)((least << FRACTION_BITS) + (bits){0});
    bits exponent = CHOOSE(magnitude < smallest, (bits)smallest, (bits)magnitude) >> FRACTION_BITS;
    return (bits)number >> (REAL_BITS - 1) << (exponent_bits + fraction_bits) |
           (((exponent - least) << fraction_bits) +
            count_steps(magnitude, exponent - fraction_bits));
}

static INLINE bits nearest_code(dtype_traits type, bool is_float, vector quotient)
{
    return is_float ? float_code(quotient, type.exponent_bits, type.width - 1 - type.exponent_bits)
                    : count_steps(quotient, BIAS + (bits){0});
}

/* No scale is so small that a quotient rounds to less than the range's low end. */
static INLINE vector quotient_of(dtype_traits type, vector number, vector scale)
{
    vector divisor = (vector)CHOOSE(scale > 0, (bits)scale, (bits)broadcast(1)),
           greatest = broadcast((real)type.greatest);
    vector quotient = (vector)((bits)(scale > 0) & (bits)(number / divisor));
    return (vector)CHOOSE(quotient < greatest, (bits)quotient, (bits)greatest);
}

/* Rounding keeps the order, so an inexact quotient's code is right unless the quotient is a tie.
 * Then its two neighbours have different codes. Gives the lanes at which that happened. */
static INLINE bits divide(dtype_traits type, bool is_float, const float *numbers,
                          const float *scales, size_t count, lane_bits *out_codes)
{
    bits doubts = {0};
    for (size_t i = 0; i < count; i += LANES) {
        vector quotient = quotient_of(type, load_floats(numbers + i), load_floats(scales + i));
        bits codes =
            nearest_code(type, is_float, REAL_BITS == 64 ? quotient : quotient * (1 - 0x1p-22F));
        if (REAL_BITS == 32)
            doubts |= codes ^ nearest_code(type, is_float, quotient * (1 + 0x1p-22F));
        store(out_codes + i, (vector)codes);
    }
    return doubts;
}

static TARGET bool choose_codes(const dtype_traits *type, const float *numbers, const float *scales,
                                size_t count, double threshold, uint8_t *out_codes)
{
    lane_bits codes[RUN_LENGTH];
    bits doubts = {0};
    if (type->coding == CODING_FLOAT)
        doubts = divide(*type, true, numbers, scales, count, codes);
    else if (type->coding < CODING_BINARY)
        doubts = divide(*type, false, numbers, scales, count, codes);
    else if (REAL_BITS == 32)
        return false;
    else
        for (size_t i = 0; i < count; i += LANES) {
            vector number = load_floats(numbers + i);
            store(codes + i,
                  (vector)(type->coding == CODING_BINARY ? -(bits)(number >= 0)
                                                         : 1 - (bits)(number > (real)threshold) +
                                                               (bits)(number < (real)-threshold)));
        }
    /* GCC narrows a loop well, and a single vector a lane at a time. */
    for (size_t i = 0; i < count; i++)
        out_codes[i] = (uint8_t)codes[i]; // NOLINT(clang-analyzer-core.uninitialized.Assign)
    lane_bits any = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        any |= doubts[lane];
    return !any;
}

#if REAL_BITS == 64

/* The compiler vectorizes this as it is. */
static TARGET void find_peaks(const float *numbers, size_t count, size_t first, size_t width,
                              uint32_t *out_peaks)
{
    for (size_t start = 0, end = first; start < count; start = end, end += width) {
        int32_t peak = 0;
        for (size_t i = start; i < min_u64(end, count); i++) {
            int32_t magnitude;
            memcpy(&magnitude, &numbers[i], sizeof magnitude);
            magnitude &= INT32_MAX;
            peak = magnitude > peak ? magnitude : peak;
        }
        *out_peaks++ = (uint32_t)peak;
    }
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
            bits magnitude = (bits)load_floats(numbers + first + v * LANES) & ~SIGN;
            bits is_above = ~(bits)((vector)magnitude <= threshold);
            sums[v] += (vector)(magnitude & is_above);
            counts -= is_above;
        }
    }
    memcpy(total->sums, sums, sizeof sums);
    for (size_t lane = 0; lane < LANES; lane++)
        total->count += counts[lane];
}

const quantizer_loops SIMD_NAME(quantizers) = {find_peaks, add_magnitudes, choose_codes};

#else

const quantizer_loops SIMD_NAME(quantizers) = {.choose_codes = choose_codes};

#endif
