/* A product of tensors as a list of axes, by NumPy's rules. */
#pragma once

#include "ktune/ktune.h"

typedef enum operand { OPERAND_A, OPERAND_B, OPERAND_C, OPERANDS } operand;

/* A stride is 0 in an operand that lacks the axis, or has it with a size of 1. */
typedef struct axis {
    int64_t size;
    int64_t strides[OPERANDS];
} axis;

/* For each index of the outer axes, C[m,n] = A[m,k] B[k,n]. */
typedef struct contraction {
    axis m, n, k;
    axis outer[KTUNE_MAX_RANK];
    size_t outer_count;
} contraction;

/* Checks each tensor, and that they agree. */
ktune_status contraction_read(const ktune_tensor *const tensors[OPERANDS],
                              contraction *out_contraction);
