/* A cast between floats that one real holds. Every f16 and bf16 survives its trip through f32.
 */
#include "kernels/common/cpu/vector.h"

#define INPUTS 1
#define combine(operation, values) ((void)(operation), (values)[0])

#include "kernels/common/cpu/walk_loop.h"

walk_function *const SIMD_NAME(float_casts) = walk_tile;
