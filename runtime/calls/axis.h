/* An axis along which two operands and their result move together. */
#pragma once

#include "ktune/ktune.h"

typedef enum operand { OPERAND_A, OPERAND_B, OPERAND_C, OPERANDS } operand;

/* A stride is 0 in an operand that lacks the axis, or has it with a size of 1. */
typedef struct axis {
    int64_t size;
    int64_t strides[OPERANDS];
} axis;

/* Whether in every operand one step of `outer` goes as far as all of `inner`. */
static inline bool axis_continues(axis outer, axis inner)
{
    bool same = true;
    for (operand i = 0; i < OPERANDS; i++)
        same &= outer.strides[i] == inner.size * inner.strides[i];
    return same;
}
