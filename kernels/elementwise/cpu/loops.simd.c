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
    return operation == OPERATION_ADD   ? a + b
           : operation == OPERATION_SUB ? a - b
           : operation == OPERATION_MUL ? a * b
           : operation == OPERATION_DIV ? a / b
                                        : (vector)CHOOSE(a < 0, 0, (bits)a);
}

#include "kernels/elementwise/cpu/map_loop.h"

map_function *const SIMD_NAME(elementwise_maps) = map;
