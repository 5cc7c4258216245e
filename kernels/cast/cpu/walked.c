/* A cast between floats on the cpu backend, as a walk. */
#include "generated/cast_args.h"
#include "kernels/common/cpu/walk.h"

typedef walk_function *walk_pointer;
SIMD_TABLE(walk_pointer, cast_walks);

host_function cast_walked;

void cast_walked(const host_call *call)
{
    const launch_arg *args = call->args;
    ktune_dtype type = args[CAST_DTYPE].u32;
    isa isa = args[CAST_ISA].u32;
    walk walk = {micro_kernels_for(isa, type), type, args[CAST_TO].u32,
                 .data = {host_pointer(args[CAST_SOURCE].buffer), [WALK_INPUTS] = host_pointer(
                                                                      args[CAST_COPY].buffer)}};
    for (size_t i = 0; i < WALK_AXES; i++) {
        walk.axes[i].size = 1;
        if (i < CAST_AXES)
            walk.axes[i] = (walk_axis){
                args[CAST_N - i].u32,
                {args[CAST_IN_COLUMN - i].u32, [WALK_INPUTS] = args[CAST_OUT_COLUMN - i].u32}};
    }
    walk_run(call, args[CAST_THREADS].u32, &walk, *cast_walks[isa][type == KTUNE_F64]);
}
