/* The epilogue in CUDA.
 *
 * Needs: what epilogue.yaml gives.
 * Gives: Epilogue, which makes an element of the result from a sum. */
#pragma once
#include "../cuda/base.cuh"

DEVICE TOTAL relu(TOTAL x)
{
    return x < 0 ? 0 : x;
}

#define FUNCTION DEVICE
#define NUMBER(literal) TOTAL(literal)
#define MULTIPLY_ADD fma
#define MAGNITUDE(x, most) fmin(fabs(x), most)

#if TOTAL_BYTES == 8
#define QUOTIENT(a, b) ((a) / (b))
#define EXPONENTIAL exp
#define NORMAL_TAIL(t) normcdf(-(t))
#else
/* The matrix units are idle during an epilogue, so each of these is one instruction and a product.
 * They flush subnormals, and a divisor here lies from 1 to 2. */
DEVICE f32 QUOTIENT(f32 a, f32 b)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(b));
    return a * b;
}

DEVICE f32 EXPONENTIAL(f32 x)
{
    x *= 1.44269504f;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#endif

#include "activations.kh"

/* A kernel that makes one from HAS_BIAS and ACTIVATION tests neither at run time. */
template <typename Bias> struct Epilogue {
    bool has_bias;
    u32 activation;
    const Bias *bias;

    /* `addend` is the residual's element, and is not used where there is none. */
    DEVICE OUT operator()(TOTAL total, u32 bias_index, OUT addend) const
    {
        if (has_bias)
            total += TOTAL(bias[bias_index]);
        if (HAS_RESIDUAL)
            total += TOTAL(addend);
        return OUT(SMOOTH_ACTIVATION || activation ? activate(SMOOTH_ACTIVATION, total) : total);
    }
};
