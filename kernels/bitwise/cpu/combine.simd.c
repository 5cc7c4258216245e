/* Every operation is the exclusive or of some of a & b, a ^ b and all ones. */
#include "kernels/bitwise/cpu/combine.h"

#include "kernels/common/cpu/vector.h"

static INLINE bits all_if(bool condition)
{
    return (bits){0} - (lane_bits)condition;
}

static INLINE void combine_vector(ktune_bit_op op, const uint8_t *a, const uint8_t *b, uint8_t *c,
                                  size_t bytes)
{
    bits x = {0}, y = {0};
    memcpy(&x, a, bytes);
    memcpy(&y, b, bytes);
    bits result = (x & y & all_if(op != KTUNE_BIT_XOR)) ^
                  ((x ^ y) & all_if(op == KTUNE_BIT_OR || op == KTUNE_BIT_XOR)) ^
                  all_if(op == KTUNE_BIT_NAND);
    memcpy(c, &result, bytes);
}

TARGET static void combine(ktune_bit_op op, const uint8_t *a, const uint8_t *b, uint8_t *c,
                           size_t bytes)
{
    size_t done = 0;
    for (; done + sizeof(bits) <= bytes; done += sizeof(bits))
        combine_vector(op, a + done, b + done, c + done, sizeof(bits));
    combine_vector(op, a + done, b + done, c + done, bytes - done);
}

const bit_loops SIMD_NAME(bitwise_loops) = {combine};
