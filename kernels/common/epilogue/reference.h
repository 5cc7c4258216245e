/* The epilogue in f64, for the references on the host. It shares no code with the variants.
 *
 * Needs: the arguments that epilogue.yaml gives.
 * Gives: expect_result, which finishes a sum and states what a kernel may store for it. */
#pragma once

#include <math.h>

#include "kernels/engine/kernel.h"

/* All but the activation are the positions of buffers. */
typedef struct reference_epilogue {
    size_t result, bias, residual;
    ktune_activation activation;
    bool has_bias, has_residual;
} reference_epilogue;

/* For example REFERENCE_EPILOGUE(GEMM, job->args, GEMM_C). */
#define REFERENCE_EPILOGUE(KERNEL, args, result)                                          \
    ((reference_epilogue){result, KERNEL##_BIAS, KERNEL##_RESIDUAL,                       \
                          (args)[KERNEL##_ACTIVATION].u32, (args)[KERNEL##_HAS_BIAS].u32, \
                          (args)[KERNEL##_RESIDUAL].bytes > 0})

static inline double activated(ktune_activation activation, double x)
{
    switch (activation) {
    case KTUNE_ACTIVATION_RELU:
        return fmax(x, 0);
    case KTUNE_ACTIVATION_GELU:
        return x * erfc(-x * M_SQRT1_2) / 2;
    case KTUNE_ACTIVATION_SILU:
        return x / (1 + exp(-x));
    default:
        return x;
    }
}

/* `error` is what the sum may have. A smooth activation's slope is under 1.2, and it may itself be
 * off by 16 roundings of its input. reference.kc has the same bound. */
static inline void expect_result(const reference_job *job, const reference_epilogue *epilogue,
                                 size_t index, size_t bias_index, double sum, double error)
{
    double bias = 0, residual = 0, roundoff = job->dtype == KTUNE_F64 ? 0x1p-53 : 0x1p-24;
    if (epilogue->has_bias)
        job->read(job, epilogue->bias, bias_index, 1, 1, &bias);
    if (epilogue->has_residual) {
        job->read(job, epilogue->residual, index, 1, 1, &residual);
        error += 2 * roundoff * (fabs(sum + bias) + fabs(residual));
    }
    double total = sum + bias + residual;
    error += 2 * roundoff * fabs(bias);
    if (epilogue->activation > KTUNE_ACTIVATION_RELU)
        error = 1.2 * error + 16 * roundoff * fabs(total);
    job->expect(job, epilogue->result, index, activated(epilogue->activation, total), error);
}
