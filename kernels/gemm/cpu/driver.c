/* Reads a call's arguments, and picks the way to compute it. */
#include "kernels/gemm/cpu/driver.h"

#include "kernels/gemm/cpu/packed.h"
#include "kernels/gemm/cpu/thin.h"

static operand read_operand(ktune_buffer buffer, bool rows_run_along_k, size_t ld, size_t stride)
{
    return (operand){.data = host_pointer(buffer),
                     .line_step = rows_run_along_k ? ld : 1,
                     .depth_step = rows_run_along_k ? 1 : ld,
                     .batch_step = stride};
}

static product read_product(const launch_arg *args)
{
    return (product){.m = args[GEMM_M].u32,
                     .n = args[GEMM_N].u32,
                     .k = args[GEMM_K].u32,
                     .batch = args[GEMM_BATCH].u32,
                     .a = read_operand(args[GEMM_A].buffer, !args[GEMM_TRANS_A].u32,
                                       args[GEMM_LDA].u32, args[GEMM_STRIDE_A].u32),
                     .b = read_operand(args[GEMM_B].buffer, args[GEMM_TRANS_B].u32,
                                       args[GEMM_LDB].u32, args[GEMM_STRIDE_B].u32),
                     .c = host_pointer(args[GEMM_C].buffer),
                     .ldc = args[GEMM_LDC].u32,
                     .c_batch_step = args[GEMM_STRIDE_C].u32,
                     .alpha = args[GEMM_ALPHA].f32,
                     .beta = args[GEMM_BETA].f32};
}

static const tile_kernel *find_tile(const micro_kernels *kernels, size_t rows)
{
    for (size_t i = 1; i < kernels->tile_count; i++) {
        if (kernels->tiles[i].rows == rows)
            return &kernels->tiles[i];
    }
    return &kernels->tiles[0];
}

static blocking read_blocking(const launch_arg *args, const micro_kernels *kernels)
{
    return (blocking){.tile = find_tile(kernels, args[CPU_GEMM_TILE_M].u32),
                      .block_k = args[CPU_GEMM_BLOCK_K].u32,
                      .block_n = args[CPU_GEMM_BLOCK_N].u32,
                      .slab_m = args[CPU_GEMM_SLAB_M].u32,
                      .slab_n = args[CPU_GEMM_SLAB_N].u32,
                      .side_by_side = args[CPU_GEMM_SIDE_BY_SIDE].u32,
                      .workspace = host_pointer(args[CPU_GEMM_WORKSPACE].buffer)};
}

static void scale_c(const product *problem)
{
    for (size_t index = 0; index < problem->batch; index++) {
        for (size_t row = 0; row < problem->m; row++) {
            float *c = problem->c + index * problem->c_batch_step + row * problem->ldc;
            for (size_t column = 0; column < problem->n; column++)
                update_element(&c[column], 0, problem->beta);
        }
    }
}

void gemm_drive(const host_call *call, const micro_kernels *kernels)
{
    product problem = read_product(call->args);
    if (!problem.c)
        __builtin_unreachable(); /* C is never empty, which static analysis can't see */
    if (problem.k == 0 || problem.alpha == 0) {
        scale_c(&problem);
    } else if (problem.m == 1 || problem.n == 1) {
        multiply_thin(call, &problem, kernels);
    } else {
        blocking sizes = read_blocking(call->args, kernels);
        multiply_packed(call, &problem, &sizes);
    }
}
