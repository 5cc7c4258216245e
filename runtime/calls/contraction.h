/* A product of tensors as a list of axes, by NumPy's rules. */
#pragma once

#include "runtime/calls/axis.h"

/* For each index of the outer axes, C[m,n] = A[m,k] B[k,n]. */
typedef struct contraction {
    axis m, n, k;
    axis outer[KTUNE_MAX_RANK];
    size_t outer_count;
} contraction;

/* Checks each tensor, and that they agree. */
ktune_status contraction_read(const ktune_tensor *const tensors[OPERANDS],
                              contraction *out_contraction);
