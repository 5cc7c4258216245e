/* The product by a vendor's library. */
#include "generated/gemm_to_i32_args.h"
#include "kernels/engine/kernel.h"

vendor_function gemm_to_i32_by_library;

ktune_status gemm_to_i32_by_library(vendor_session *session, const launch_arg *args)
{
    ktune_gemm_desc desc = {.dtype = KTUNE_I8,
                            .trans_b = args[GEMM_TO_I32_TRANS_B].u32,
                            .m = args[GEMM_TO_I32_M].u32,
                            .n = args[GEMM_TO_I32_N].u32,
                            .k = args[GEMM_TO_I32_K].u32,
                            .alpha = 1,
                            .batch = 1};
    desc.lda = desc.k;
    desc.ldb = desc.trans_b ? desc.k : desc.n;
    desc.ldc = desc.n;
    desc.stride_a = desc.m * desc.k;
    desc.stride_b = desc.n * desc.k;
    desc.stride_c = desc.m * desc.n;
    return session->vendor->gemm(session, &desc, KTUNE_I32, args[GEMM_TO_I32_A].buffer,
                                 args[GEMM_TO_I32_B].buffer, args[GEMM_TO_I32_C].buffer);
}
