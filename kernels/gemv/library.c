/* GEMV by a vendor's library. */
#include "generated/gemv_args.h"
#include "kernels/engine/kernel.h"

vendor_function gemv_by_library;

ktune_status gemv_by_library(vendor_session *session, const launch_arg *args)
{
    ktune_dtype dtype = args[GEMV_DTYPE].u32;
    vendor_gemv call = {.dtype = dtype,
                        .y_type = args[GEMV_Y_TYPE].u32,
                        .trans = args[GEMV_TRANS].u32,
                        .m = (int)args[GEMV_M].u32,
                        .n = (int)args[GEMV_N].u32,
                        .batch = (int)args[GEMV_BATCH].u32,
                        .lda = (int)args[GEMV_LDA].u32,
                        .incx = (int)args[GEMV_INCX].u32,
                        .incy = (int)args[GEMV_INCY].u32,
                        .stride_a = args[GEMV_STRIDE_A].u32,
                        .stride_x = args[GEMV_STRIDE_X].u32,
                        .stride_y = args[GEMV_STRIDE_Y].u32,
                        .alpha = launch_factor(&args[GEMV_ALPHA], dtype),
                        .beta = launch_factor(&args[GEMV_BETA], dtype),
                        .a = args[GEMV_A].buffer,
                        .x = args[GEMV_X].buffer,
                        .y = args[GEMV_Y].buffer};
    return session->vendor->gemv(session, &call);
}
