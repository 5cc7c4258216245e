/* The product on the calling thread, an element at a time. */
#include "backends/program.h"
#include "generated/gemm_to_i32_args.h"

host_function gemm_to_i32_on_host;

void gemm_to_i32_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    size_t m = args[GEMM_TO_I32_M].u32, n = args[GEMM_TO_I32_N].u32, k = args[GEMM_TO_I32_K].u32;
    bool trans_b = args[GEMM_TO_I32_TRANS_B].u32;
    const int8_t *a = host_pointer(args[GEMM_TO_I32_A].buffer);
    const int8_t *b = host_pointer(args[GEMM_TO_I32_B].buffer);
    int32_t *c = host_pointer(args[GEMM_TO_I32_C].buffer);
    for (size_t row = 0; row < m; row++) {
        for (size_t column = 0; column < n; column++) {
            int32_t sum = 0;
            for (size_t depth = 0; depth < k; depth++)
                sum += a[row * k + depth] * b[trans_b ? column * k + depth : depth * n + column];
            c[row * n + column] = sum;
        }
    }
}
