/* The activations on the cpu backend's vectors, for a .simd.c file. product/finish.h applies them.
 *
 * Needs: what vector.h needs.
 * Gives: relu(x), and activate(kind, x). */
#pragma once

#include <math.h>

#include "kernels/common/cpu/exponential.h"

static INLINE vector relu(vector x)
{
    return greater(broadcast(0), x);
}

static INLINE vector exponential(vector x)
{
    exponentiate(&x, 1);
    return x;
}

#define FUNCTION static INLINE
#define TOTAL vector
#define TOTAL_BYTES (REAL_BITS / 8)
#define SMOOTH_ACTIVATION 1
#define NUMBER broadcast
#define QUOTIENT(a, b) ((a) / (b))
#define MAGNITUDE(x, most) (-greater(-(vector)((bits)(x) << 1 >> 1), -(most)))
#define EXPONENTIAL exponential

#if REAL_BITS == 64
static INLINE vector NORMAL_TAIL(vector t)
{
    for (size_t lane = 0; lane < LANES; lane++)
        t[lane] = erfc(t[lane] * M_SQRT1_2) / 2;
    return t;
}
#endif

#include "kernels/common/epilogue/activations.kh"
