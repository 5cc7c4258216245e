/* The positions of the elementwise kernels' sizes and arguments, in the order of elementwise.yaml.
 */
#pragma once

typedef enum elementwise_operation {
    OPERATION_ADD,
    OPERATION_SUB,
    OPERATION_MUL,
    OPERATION_DIV,
    OPERATION_RELU
} elementwise_operation;

/* The axes are outer, n and inner. The strides are those of a, then of b, and then of c. */
enum { ELEMENTWISE_AXES = 3, ELEMENTWISE_OPERANDS = 3 };

enum elementwise_size {
    ELEMENTWISE_SIZE_AXES = 0,
    ELEMENTWISE_SIZE_BROADCAST = ELEMENTWISE_AXES,
    ELEMENTWISE_SIZE_STRIDES,
    ELEMENTWISE_SIZE_COUNT = ELEMENTWISE_SIZE_STRIDES + ELEMENTWISE_OPERANDS * ELEMENTWISE_AXES
};

/* All are u32, but for the three buffers. */
enum elementwise_arg {
    ELEMENTWISE_OPERATION,
    ELEMENTWISE_OUTER,
    ELEMENTWISE_N,
    ELEMENTWISE_INNER,
    ELEMENTWISE_STRIDES,
    ELEMENTWISE_A = ELEMENTWISE_STRIDES + ELEMENTWISE_OPERANDS * ELEMENTWISE_AXES,
    ELEMENTWISE_B,
    ELEMENTWISE_C,
    ELEMENTWISE_ARG_COUNT /* a variant's own arguments follow */
};
