/* The copy on the cpu backend, as a walk. */
#include "generated/strided_copy_args.h"
#include "kernels/common/cpu/walk.h"

typedef walk_function *walk_pointer;
SIMD_TABLE(walk_pointer, strided_copy_walks);

host_function strided_copy_on_host;

void strided_copy_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    ktune_dtype type = args[STRIDED_COPY_DTYPE].u32;
    isa isa = args[STRIDED_COPY_ISA].u32;
    walk walk = {
        micro_kernels_for(isa, type), type,
        .data = {
            host_pointer(args[STRIDED_COPY_SOURCE].buffer), [WALK_INPUTS] = host_pointer(
                                                                args[STRIDED_COPY_COPY].buffer)}};
    for (size_t i = 0; i < WALK_AXES; i++) {
        walk.axes[i].size = 1;
        if (i < STRIDED_COPY_AXES)
            walk.axes[i] = (walk_axis){
                args[STRIDED_COPY_N - i].u32,
                {args[STRIDED_COPY_IN_COLUMN - i].u32, [WALK_INPUTS] =
                                                           args[STRIDED_COPY_OUT_COLUMN - i].u32}};
    }
    walk_run(call, args[STRIDED_COPY_THREADS].u32, &walk,
             *strided_copy_walks[isa][type == KTUNE_F64]);
}
