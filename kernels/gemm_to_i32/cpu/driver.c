/* The product on the cpu backend. An item is a strip of one row of C. */
#include "generated/gemm_to_i32_args.h"
#include "kernels/common/cpu/jobs.h"

SIMD_TABLE(span_pointer, gemm_to_i32_spans);

host_function gemm_to_i32_on_host;

void gemm_to_i32_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    RUN_SPANS(GEMM_TO_I32, call, gemm_to_i32_spans,
              args[GEMM_TO_I32_M].u32 *
                  divide_up(args[GEMM_TO_I32_N].u32, args[GEMM_TO_I32_STRIP].u32));
}
