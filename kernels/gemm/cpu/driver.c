/* Reads a call's arguments, and deals with the trivial cases. */
#include "kernels/gemm/cpu/driver.h"

#include "kernels/gemm/args.h"
#include "kernels/gemm/cpu/packed.h"
#include "kernels/gemm/cpu/streamed.h"

enum { ZERO_COUNT = 256 };

static void finish_zeros(const micro_kernels *kernels, const product *problem)
{
    static const double zeros[ZERO_COUNT];
    size_t m = problem->a.rows, n = problem->b.rows;
    for (size_t index = 0; index < problem->batch; index++) {
        for (size_t column = 0; column < n; column += ZERO_COUNT) {
            output c = output_at(problem->c, 0, column);
            c.data += index * problem->c_stride * size_of(c.type);
            c.alpha = 0;
            matrix sums = row_major(zeros, kernels->real, m, min_u64(ZERO_COUNT, n - column), 0);
            kernels->finish(&c, &sums);
        }
    }
}

void cpu_multiply(const host_call *call, cpu_method *method, const product *problem,
                  const launch_arg *cpu_args)
{
    const micro_kernels *kernels = micro_kernels_for(cpu_args[CPU_ISA].u32, problem->a.type);
    if (problem->a.columns == 0 || problem->c.alpha == 0)
        finish_zeros(kernels, problem);
    else
        method(call, kernels, problem, cpu_args + CPU_ARG_COUNT);
}

static matrix read_operand(const launch_arg *buffer, ktune_dtype type, size_t rows, size_t k,
                           size_t ld, bool along_k)
{
    const void *data = host_pointer(buffer->buffer);
    return along_k ? row_major(data, type, rows, k, ld)
                   : transposed(row_major(data, type, k, rows, ld));
}

static product read_product(const launch_arg *args)
{
    const launch_arg *own = args + GEMM_ARG_COUNT;
    ktune_dtype type = own[CPU_DTYPE].u32;
    size_t m = args[GEMM_M].u32, n = args[GEMM_N].u32, k = args[GEMM_K].u32;
    return (product){
        .a = read_operand(&args[GEMM_A], type, m, k, args[GEMM_LDA].u32, !args[GEMM_TRANS_A].u32),
        .b = read_operand(&args[GEMM_B], type, n, k, args[GEMM_LDB].u32, args[GEMM_TRANS_B].u32),
        .c = {.data = host_pointer(args[GEMM_C].buffer),
              .bias = args[GEMM_HAS_BIAS].u32 ? host_pointer(args[GEMM_BIAS].buffer) : NULL,
              .type = own[CPU_OUT_TYPE].u32,
              .bias_type = type,
              .row_step = args[GEMM_LDC].u32,
              .alpha = launch_factor(&args[GEMM_ALPHA], type),
              .beta = launch_factor(&args[GEMM_BETA], type),
              .relu = args[GEMM_RELU].u32},
        .batch = args[GEMM_BATCH].u32,
        .a_stride = args[GEMM_STRIDE_A].u32,
        .b_stride = args[GEMM_STRIDE_B].u32,
        .c_stride = args[GEMM_STRIDE_C].u32};
}

void gemm_packed(const host_call *call)
{
    product problem = read_product(call->args);
    cpu_multiply(call, multiply_packed, &problem, call->args + GEMM_ARG_COUNT);
}

void gemm_streamed(const host_call *call)
{
    product problem = read_product(call->args);
    cpu_multiply(call, multiply_streamed, &problem, call->args + GEMM_ARG_COUNT);
}
