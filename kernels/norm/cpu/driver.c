/* The norms on the cpu backend. An item is a row. */
#include "generated/norm_args.h"
#include "kernels/common/cpu/jobs.h"

SIMD_TABLE(span_pointer, norm_spans);

host_function norm_on_host;

void norm_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    RUN_SPANS(NORM, call, norm_spans, args[NORM_N].u32 ? args[NORM_OUTER].u32 : 0);
}
