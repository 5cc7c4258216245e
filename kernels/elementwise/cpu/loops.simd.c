/* The five operations for one instruction set and one real. Memory is slow enough to hide a choice
 * among them at every vector. */
#include "kernels/cpu/vector.h"
#include "kernels/elementwise/args.h"

#define INPUTS 2
#define INPUT_TYPE(input, type) (type)
#define PATTERNS(X) \
    X(1)            \
    X(2)

static INLINE vector combine(elementwise_operation operation, const vector values[INPUTS])
{
    vector a = values[0], b = values[1];
    if (operation == OPERATION_DIV)
        return a / b;
    if (operation == OPERATION_RELU)
        return (vector)CHOOSE(a < 0, 0, (bits)a);
    return operation == OPERATION_MUL ? a * b : operation == OPERATION_SUB ? a - b : a + b;
}

#include "kernels/elementwise/cpu/map_loop.h"

map_function *const SIMD_NAME(elementwise_maps) = map;
