/* The positions of bitwise's sizes and arguments, in the order of bitwise.yaml. Its words for `op`
 * are in the order of ktune_bit_op. */
#pragma once

enum bitwise_size { BITWISE_SIZE_N, BITWISE_SIZE_OP };

enum bitwise_arg {
    BITWISE_OP,
    BITWISE_FULL_BYTES,
    BITWISE_LAST_BITS,
    BITWISE_A,
    BITWISE_B,
    BITWISE_C,
    BITWISE_A_SCALE,
    BITWISE_B_SCALE,
    BITWISE_C_SCALE,
    BITWISE_ARG_COUNT /* a variant's own arguments follow */
};
