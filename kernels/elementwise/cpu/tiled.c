/* The elementwise kernels on the cpu backend, as a walk. */
#include "kernels/common/cpu/walk.h"
#include "kernels/elementwise/axes.h"
#include "kernels/elementwise/cpu/loops.h"

SIMD_TABLE(elementwise_loops, elementwise_built);

host_function elementwise_tiled;

void elementwise_tiled(const host_call *call)
{
    static double unused; /* an activation's b */
    const launch_arg *args = call->args;
    ktune_dtype type = args[ELEMENTWISE_DTYPE].u32;
    isa isa = args[ELEMENTWISE_ISA].u32;
    walk walk = {micro_kernels_for(isa, type), type, type, args[ELEMENTWISE_OPERATION].u32};
    for (size_t i = 0; i < ELEMENTWISE_OPERANDS; i++) {
        bool is_unused = ELEMENTWISE_A + i == ELEMENTWISE_B && is_unary(walk.operation);
        walk.data[i] = is_unused ? (char *)&unused : host_pointer(args[ELEMENTWISE_A + i].buffer);
        for (size_t axis = 0; axis < ALL_AXES; axis++) {
            walk.axes[axis].size = axis_size(args, axis);
            walk.axes[axis].steps[i] = is_unused ? 0 : axis_stride(args, axis, i);
        }
    }
    walk_run(call, args[ELEMENTWISE_THREADS].u32, &walk,
             elementwise_built[isa][type == KTUNE_F64]->walk);
}
