/* bitgemm in f64. A sum is exact, so only the product of the scales is rounded before the result
 * is. */
#include "generated/bitgemm_args.h"
#include "kernels/common/reference/bit_scale.h"
#include "kernels/common/reference/product.h"

static reference_product product_of(const reference_job *job)
{
    const launch_arg *args = job->args;
    size_t n = args[BITGEMM_N].u32, k = args[BITGEMM_K].u32;
    bool trans_b = args[BITGEMM_TRANS_B].u32;
    return (reference_product){args[BITGEMM_M].u32,
                               n,
                               k,
                               1,
                               .a = {BITGEMM_A, 0, k, 1},
                               .b = {BITGEMM_B, 0, trans_b ? 1 : n, trans_b ? k : 1},
                               .c = {BITGEMM_C, 0, n, 1},
                               .alpha = read_scale(job, BITGEMM_A_SCALE) *
                                        read_scale(job, BITGEMM_B_SCALE),
                               .epilogue = {BITGEMM_C},
                               .is_exact = true};
}

PRODUCT_REFERENCE(bitgemm_reference, product_of);
