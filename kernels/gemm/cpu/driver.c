/* GEMM on the cpu backend, by any of the common methods. */
#include "generated/gemm_args.h"
#include "kernels/common/cpu/dots/dense.h"
#include "kernels/common/cpu/product/direct.h"
#include "kernels/common/cpu/product/packed.h"
#include "kernels/common/cpu/product/streamed.h"

host_function gemm_packed, gemm_streamed, gemm_direct, gemm_dots;

static matrix read_operand(const launch_arg *buffer, ktune_dtype type, size_t rows, size_t k,
                           size_t ld, bool along_k)
{
    const void *data = host_pointer(buffer->buffer);
    return along_k ? row_major(data, type, rows, k, ld)
                   : transposed(row_major(data, type, k, rows, ld));
}

static product read_product(const launch_arg *args)
{
    ktune_dtype type = args[GEMM_DTYPE].u32;
    size_t m = args[GEMM_M].u32, n = args[GEMM_N].u32, k = args[GEMM_K].u32;
    output c = {.data = host_pointer(args[GEMM_C].buffer),
                .type = args[GEMM_OUT_TYPE].u32,
                .bias_type = type,
                .row_step = args[GEMM_LDC].u32,
                .alpha = launch_factor(&args[GEMM_ALPHA], type),
                .beta = launch_factor(&args[GEMM_BETA], type)};
    return (product){
        .a = read_operand(&args[GEMM_A], type, m, k, args[GEMM_LDA].u32, !args[GEMM_TRANS_A].u32),
        .b = read_operand(&args[GEMM_B], type, n, k, args[GEMM_LDB].u32, args[GEMM_TRANS_B].u32),
        .c = WITH_EPILOGUE(GEMM, args, c),
        .batch = args[GEMM_BATCH].u32,
        .a_stride = args[GEMM_STRIDE_A].u32,
        .b_stride = args[GEMM_STRIDE_B].u32,
        .c_stride = args[GEMM_STRIDE_C].u32};
}

void gemm_packed(const host_call *call)
{
    product problem = read_product(call->args);
    multiply_packed(call, micro_kernels_for(call->args[GEMM_ISA].u32, problem.a.type), &problem,
                    NULL, BLOCKING(GEMM, call->args));
}

void gemm_streamed(const host_call *call)
{
    product problem = read_product(call->args);
    multiply_streamed(call, micro_kernels_for(call->args[GEMM_ISA].u32, problem.a.type), &problem,
                      STREAMING(GEMM, call->args));
}

void gemm_direct(const host_call *call)
{
    const launch_arg *args = call->args;
    product problem = read_product(args);
    multiply_direct(call, micro_kernels_for(args[GEMM_ISA].u32, problem.a.type), &problem,
                    args[GEMM_THREADS].u32, host_pointer(args[GEMM_COPIES].buffer));
}

void gemm_dots(const host_call *call)
{
    const launch_arg *args = call->args;
    product problem = read_product(args);
    dense_method method = {dot_unit_for(args[GEMM_ISA].u32, args[GEMM_AMX].u32),
                           args[GEMM_SWAPS].u32, args[GEMM_COPIES_ROWS].u32,
                           args[GEMM_PREFETCHES].u32, args[GEMM_TRANS_B].u32 > 1};
    multiply_dense(call, micro_kernels_for(args[GEMM_ISA].u32, problem.a.type), &problem, method,
                   DOT_BLOCKING(GEMM, args));
}
