/* Pooling on the cpu backend. An item is a row of Y, with all its channels if those come last. */
#include "generated/pool_args.h"
#include "kernels/common/cpu/jobs.h"

SIMD_TABLE(span_pointer, pool_spans);

host_function pool_on_host;

void pool_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    RUN_SPANS(POOL, call, pool_spans,
              args[POOL_Y].bytes
                  ? (size_t)args[POOL_N].u32 *
                        (args[POOL_CHANNELS_LAST].u32 ? 1 : args[POOL_C].u32) * args[POOL_P].u32
                  : 0);
}
