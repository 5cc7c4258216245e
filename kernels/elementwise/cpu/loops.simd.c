/* The operations for one instruction set and one real. Memory is slow enough to hide a choice
 * among them at every vector. */
#include "kernels/elementwise/cpu/loops.h"

#include "generated/elementwise_args.h"
#include "kernels/common/epilogue/cpu.h"

#define INPUTS 2
#define INPUT_TYPE(input, type) (type)
#define PATTERNS(X) \
    X(1)            \
    X(2)

/* Out of line, since the loops have many copies of `combine`. */
static TARGET __attribute__((noinline)) vector smooth(uint32_t operation, vector a, vector b)
{
    return operation == ELEMENTWISE_GELU   ? gelu(a)
           : operation == ELEMENTWISE_SILU ? silu(a)
                                           : silu(a) * b;
}

static INLINE vector combine(uint32_t operation, const vector values[INPUTS])
{
    vector a = values[0], b = values[1];
    if (__builtin_expect(REAL_BITS < 64 && operation > ELEMENTWISE_RELU, 0))
        return smooth(operation, a, b);
    if (operation == ELEMENTWISE_DIV)
        return a / b;
    if (operation == ELEMENTWISE_RELU)
        return relu(a);
    return operation == ELEMENTWISE_MUL ? a * b : operation == ELEMENTWISE_SUB ? a - b : a + b;
}

#include "kernels/common/cpu/map_loop.h"
#include "kernels/common/cpu/walk_loop.h"

const elementwise_loops SIMD_NAME(elementwise_built) = {map, walk_job};
