/* GEMM by a vendor's library. */
#include "generated/gemm_args.h"
#include "kernels/engine/kernel.h"

vendor_function gemm_by_library;

ktune_status gemm_by_library(vendor_session *session, const launch_arg *args)
{
    ktune_dtype dtype = args[GEMM_DTYPE].u32;
    ktune_gemm_desc desc = {.dtype = dtype,
                            .trans_a = args[GEMM_TRANS_A].u32,
                            .trans_b = args[GEMM_TRANS_B].u32,
                            .m = args[GEMM_M].u32,
                            .n = args[GEMM_N].u32,
                            .k = args[GEMM_K].u32,
                            .alpha = launch_factor(&args[GEMM_ALPHA], dtype),
                            .beta = launch_factor(&args[GEMM_BETA], dtype),
                            .lda = args[GEMM_LDA].u32,
                            .ldb = args[GEMM_LDB].u32,
                            .ldc = args[GEMM_LDC].u32,
                            .batch = args[GEMM_BATCH].u32,
                            .stride_a = args[GEMM_STRIDE_A].u32,
                            .stride_b = args[GEMM_STRIDE_B].u32,
                            .stride_c = args[GEMM_STRIDE_C].u32};
    session->algorithm = args[GEMM_ALGORITHM].u32;
    return session->vendor->gemm(session, &desc, args[GEMM_C_TYPE].u32, args[GEMM_A].buffer,
                                 args[GEMM_B].buffer, args[GEMM_C].buffer);
}
