/* GEMV on the cpu backend, as a product whose B and C have one column. */
#include "generated/gemv_args.h"
#include "kernels/common/cpu/product/direct.h"
#include "kernels/common/cpu/product/streamed.h"

host_function gemv_streamed, gemv_direct;

static product read_product(const launch_arg *args)
{
    ktune_dtype type = args[GEMV_DTYPE].u32;
    matrix stored = row_major(host_pointer(args[GEMV_A].buffer), type, args[GEMV_M].u32,
                              args[GEMV_N].u32, args[GEMV_LDA].u32);
    matrix a = args[GEMV_TRANS].u32 ? transposed(stored) : stored;
    matrix x =
        row_major(host_pointer(args[GEMV_X].buffer), type, a.columns, 1, args[GEMV_INCX].u32);
    output y = {.data = host_pointer(args[GEMV_Y].buffer),
                .type = args[GEMV_OUT_TYPE].u32,
                .bias_type = type,
                .row_step = args[GEMV_INCY].u32,
                .bias_row_step = 1,
                .alpha = launch_factor(&args[GEMV_ALPHA], type),
                .beta = launch_factor(&args[GEMV_BETA], type)};
    return (product){.a = a,
                     .b = transposed(x),
                     .c = WITH_EPILOGUE(GEMV, args, y),
                     .batch = args[GEMV_BATCH].u32,
                     .a_stride = args[GEMV_STRIDE_A].u32,
                     .b_stride = args[GEMV_STRIDE_X].u32,
                     .c_stride = args[GEMV_STRIDE_Y].u32};
}

void gemv_streamed(const host_call *call)
{
    product problem = read_product(call->args);
    multiply_streamed(call, micro_kernels_for(call->args[GEMV_ISA].u32, problem.a.type), &problem,
                      STREAMING(GEMV, call->args));
}

void gemv_direct(const host_call *call)
{
    const launch_arg *args = call->args;
    product problem = read_product(args);
    if (args[GEMV_TRANS].u32)
        problem = with_long_rows(problem);
    multiply_direct(call, micro_kernels_for(args[GEMV_ISA].u32, problem.a.type), &problem,
                    args[GEMV_THREADS].u32, host_pointer(args[GEMV_COPIES].buffer));
}
