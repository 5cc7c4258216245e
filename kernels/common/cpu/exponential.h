/* Exponentials and maxima of vectors, for softmax and the activations. */
#pragma once

#include <float.h>

#include "kernels/common/cpu/vector.h"

/* A top starts as LEAST, so that a masked term gives exp(-inf), and never exp(-inf + inf). */
#if REAL_BITS == 64
#define LEAST (-DBL_MAX)
enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, DEGREE = 12 };
#else
#define LEAST (-FLT_MAX)
enum { FRACTION_BITS = 23, EXPONENT_BIAS = 127, DEGREE = 6 };
#endif

/* An exponential is one long chain of operations, so those of a group of vectors take turns. */
enum { GROUP = 4, GROUP_LANES = GROUP * LANES };
#define FOR_GROUP(i, count) UNROLL for (size_t i = 0; (i) < (count); (i)++)

/* b, if either is NaN. */
static INLINE vector greater(vector a, vector b)
{
#if defined(GREATER)
    return GREATER(a, b);
#else
    vector result = b;
    for (size_t lane = 0; lane < LANES; lane++)
        result[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return result;
#endif
}

/* NaN, if either is. */
static INLINE vector greater_or_nan(vector known, vector next)
{
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
    return (vector)((bits)greater(next, known) | (bits)(next != next));
}

static INLINE real greatest_lane(vector value)
{
    chunk folded = load_chunk(&value);
    UNROLL
    for (size_t first = CHUNK_LANES; first < LANES; first += CHUNK_LANES) {
        chunk other = load_chunk((const real *)&value + first);
        for (size_t lane = 0; lane < CHUNK_LANES; lane++)
            folded[lane] = other[lane] > folded[lane] ? other[lane] : folded[lane];
    }
    real greatest = folded[0];
    UNROLL
    for (size_t lane = 1; lane < CHUNK_LANES; lane++)
        greatest = folded[lane] > greatest ? folded[lane] : greatest;
    return greatest;
}

/* For x <= 0, or NaN. With x = k ln 2 + r, this is 2^k times a Taylor series in r. Adding `shift`
 * rounds k and leaves its biased exponent in the low bits; the least k gives the bits of 0. One
 * constant will do for ln 2, since its error is less than that of rounding x. */
static INLINE void exponentiate(vector *x, size_t count)
{
    static const real inverse_factorials[] = {
        1,         1,          1. / 2,      1. / 6,       1. / 24,       1. / 120,      1. / 720,
        1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600};
    const real ln_2 = (real)0.6931471805599453;
    const vector shift = broadcast((real)((UINT64_C(3) << (FRACTION_BITS - 1)) + EXPONENT_BIAS));
    vector shifted[GROUP], r[GROUP];
    FOR_GROUP(i, count)
        x[i] = greater(broadcast(-EXPONENT_BIAS * ln_2), x[i]);
    FOR_GROUP(i, count)
        shifted[i] = MULTIPLY_ADD(x[i], broadcast(1 / ln_2), shift);
    FOR_GROUP(i, count) {
        r[i] = MULTIPLY_ADD(shifted[i] - shift, broadcast(-ln_2), x[i]);
        x[i] = broadcast(inverse_factorials[DEGREE]);
    }
    UNROLL
    for (int power = DEGREE - 1; power >= 0; power--) {
        FOR_GROUP(i, count)
            x[i] = MULTIPLY_ADD(x[i], r[i], broadcast(inverse_factorials[power]));
    }
    FOR_GROUP(i, count)
        x[i] *= (vector)((bits)shifted[i] << FRACTION_BITS);
}

/* Only a line that is wholly masked has a sum of 0. */
static INLINE real inverse(real sum)
{
    return sum == 0 ? 0 : 1 / sum;
}
