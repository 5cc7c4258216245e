/* What the calls for products and convolutions share. */
#pragma once

#include "runtime/objects.h"

/* Whether a descriptor's `f32_result` changes the type of its result. */
static inline bool gives_f32(ktune_dtype dtype, bool f32_result)
{
    return f32_result && (dtype == KTUNE_F16 || dtype == KTUNE_BF16);
}

/* A product of no terms reads neither operand, so a NaN in one of them can't spread. */
static inline int64_t terms_to_read(int64_t terms, double alpha)
{
    return alpha == 0 && terms > 0 ? 0 : terms;
}

/* Initializers for the sizes of epilogue.yaml, from a descriptor. */
#define EPILOGUE_SIZES(KERNEL, desc)                                                         \
    [KERNEL##_SIZE_BIAS] = (desc)->bias.handle != NULL, [KERNEL##_SIZE_RELU] = (desc)->relu, \
    [KERNEL##_SIZE_ACTIVATION] = (desc)->activation,                                         \
    [KERNEL##_SIZE_RESIDUAL] = (desc)->residual.handle != NULL

/* The request refers to the descriptor, which must be of our own size. */
void gemm_request(const ktune_gemm_desc *desc, request *out_request);
void gemv_request(const ktune_gemv_desc *desc, request *out_request);
