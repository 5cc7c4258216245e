/* RoPE on the cpu backend. An item is a token. */
#include "generated/rope_args.h"
#include "kernels/common/cpu/jobs.h"

SIMD_TABLE(span_pointer, rope_spans);

host_function rope_on_host;

void rope_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    RUN_SPANS(ROPE, call, rope_spans,
              args[ROPE_Y].bytes ? (size_t)args[ROPE_BATCH].u32 * args[ROPE_TOKENS].u32 : 0);
}
