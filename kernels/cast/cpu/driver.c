/* A cast on the cpu backend: a walk between floats that one real holds, and else runs. */
#include "kernels/cast/runs.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/walk.h"

typedef walk_function *walk_pointer;
SIMD_TABLE(walk_pointer, cast_walks);
SIMD_TABLE(span_pointer, cast_spans);

static void cast_walked(const host_call *call)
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

host_function cast_on_host;

void cast_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    if (args[CAST_IS_WALKED].u32)
        cast_walked(call);
    else
        run_spans(call, args[CAST_THREADS].u32,
                  *cast_spans[args[CAST_ISA].u32][args[CAST_NEEDS_F64].u32], count_runs(args));
}
