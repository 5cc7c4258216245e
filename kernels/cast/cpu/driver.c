/* A cast on the cpu backend, as a walk. */
#include "generated/cast_args.h"
#include "kernels/common/cpu/walk.h"

typedef walk_function *walk_pointer;
SIMD_TABLE(walk_pointer, float_casts);
SIMD_TABLE(walk_pointer, conversions);

host_function cast_on_host;

void cast_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    bool in_f64 = args[CAST_IN_F64].u32;
    isa isa = args[CAST_ISA].u32;
    walk walk = {micro_kernels_for(isa, in_f64 ? KTUNE_F64 : KTUNE_F32), args[CAST_DTYPE].u32,
                 args[CAST_TO].u32,
                 .data = {host_pointer(args[CAST_SOURCE].buffer), [WALK_INPUTS] = host_pointer(
                                                                      args[CAST_COPY].buffer)}};
    for (size_t i = 0; i < WALK_AXES; i++) {
        walk.axes[i].size = 1;
        if (i < CAST_AXES)
            walk.axes[i] = (walk_axis){
                args[CAST_N - i].u32,
                {args[CAST_IN_COLUMN - i].u32, [WALK_INPUTS] = args[CAST_OUT_COLUMN - i].u32}};
    }
    walk_run(call, args[CAST_THREADS].u32, &walk,
             *(args[CAST_ARE_FLOATS].u32 ? float_casts : conversions)[isa][in_f64]);
}
