/* In f64, whose sums of these integers are exact. So no error is allowed. */
#include "generated/gemm_to_i32_args.h"
#include "kernels/common/reference/product.h"

static reference_product product_of(const reference_job *job)
{
    const launch_arg *args = job->args;
    size_t n = args[GEMM_TO_I32_N].u32, k = args[GEMM_TO_I32_K].u32;
    bool trans_b = args[GEMM_TO_I32_TRANS_B].u32;
    return (reference_product){args[GEMM_TO_I32_M].u32,
                               n,
                               k,
                               1,
                               .a = {GEMM_TO_I32_A, 0, k, 1},
                               .b = {GEMM_TO_I32_B, 0, trans_b ? 1 : n, trans_b ? k : 1},
                               .c = {GEMM_TO_I32_C, 0, n, 1},
                               .alpha = 1,
                               .epilogue = {GEMM_TO_I32_C},
                               .is_exact = true};
}

PRODUCT_REFERENCE(gemm_to_i32_reference, product_of);
