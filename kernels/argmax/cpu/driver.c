/* argmax on the cpu backend. An item is a line. */
#include "generated/argmax_args.h"
#include "kernels/common/cpu/jobs.h"

SIMD_TABLE(span_pointer, argmax_spans);

host_function argmax_on_host;

void argmax_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    RUN_SPANS(ARGMAX, call, argmax_spans, (size_t)args[ARGMAX_OUTER].u32 * args[ARGMAX_INNER].u32);
}
