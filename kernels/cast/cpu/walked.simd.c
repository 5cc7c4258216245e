/* The copy for one instruction set and one real. Every f16 and bf16 survives its trip through f32.
 */
#include "kernels/common/cpu/vector.h"

#define INPUTS 1
#define combine(operation, values) ((void)(operation), (values)[0])

#include "kernels/common/cpu/walk_loop.h"

walk_function *const SIMD_NAME(cast_walks) = walk_job;
