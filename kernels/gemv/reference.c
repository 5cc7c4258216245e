/* GEMV in f64, as a product in which x is the one row of A, the matrix is B, and y is C. */
#include "generated/gemv_args.h"
#include "kernels/common/reference/product.h"

static reference_product product_of(const reference_job *job)
{
    const launch_arg *args = job->args;
    size_t lda = args[GEMV_LDA].u32;
    bool trans = args[GEMV_TRANS].u32;
    return (reference_product){
        1,
        args[trans ? GEMV_N : GEMV_M].u32,
        args[trans ? GEMV_M : GEMV_N].u32,
        args[GEMV_BATCH].u32,
        .a = {GEMV_X, args[GEMV_STRIDE_X].u32, 0, args[GEMV_INCX].u32},
        .b = {GEMV_A, args[GEMV_STRIDE_A].u32, trans ? lda : 1, trans ? 1 : lda},
        .c = {GEMV_Y, args[GEMV_STRIDE_Y].u32, 0, args[GEMV_INCY].u32},
        .alpha = launch_factor(&args[GEMV_ALPHA], job->dtype),
        .beta = launch_factor(&args[GEMV_BETA], job->dtype),
        .epilogue = REFERENCE_EPILOGUE(GEMV, args, GEMV_Y)};
}

PRODUCT_REFERENCE(gemv_reference, product_of);
