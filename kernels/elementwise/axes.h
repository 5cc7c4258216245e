/* A call's six axes, innermost first, for the code that runs on the host. */
#pragma once

#include "backends/program.h"
#include "generated/elementwise_args.h"

enum { ALL_AXES = 2 * ELEMENTWISE_AXES };

static inline bool is_unary(uint32_t operation)
{
    return operation >= ELEMENTWISE_RELU && operation <= ELEMENTWISE_SILU;
}

/* Each set of three sizes is followed by each operand's strides for it. */
static inline size_t axis_arg(const launch_arg *args, size_t axis, size_t row)
{
    size_t size = axis < ELEMENTWISE_AXES ? ELEMENTWISE_INNER - axis
                                          : ELEMENTWISE_N4 + axis - ELEMENTWISE_AXES;
    return args[size + row * ELEMENTWISE_AXES].u32;
}

static inline size_t axis_size(const launch_arg *args, size_t axis)
{
    return axis_arg(args, axis, 0);
}

static inline size_t axis_stride(const launch_arg *args, size_t axis, size_t operand)
{
    return axis_arg(args, axis, 1 + operand);
}
