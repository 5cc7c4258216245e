/* By GEMM's reference, whose f64 sums of these integers are exact. So no error is allowed. */
#include "kernels/gemm/args.h"
#include "kernels/gemm_to_i32/args.h"
#include "kernels/kernel.h"

extern const host_reference gemm_reference;

typedef struct real_product {
    reference_job gemm; /* first, so that a callback can find the rest */
    const reference_job *integers;
    launch_arg args[GEMM_ARG_COUNT];
} real_product;

static void read_operand(const reference_job *job, size_t arg, size_t first, size_t stride,
                         size_t count, double *out)
{
    const reference_job *integers = ((const real_product *)job)->integers;
    integers->read(integers, arg == GEMM_A ? GEMM_I32_A : GEMM_I32_B, first, stride, count, out);
}

static void expect_exactly(const reference_job *job, size_t arg, size_t index, double result,
                           double bound)
{
    (void)arg;
    (void)bound;
    const reference_job *integers = ((const real_product *)job)->integers;
    integers->expect(integers, GEMM_I32_C, index, result, 0);
}

static void describe_product(const reference_job *job, real_product *out_product)
{
    const launch_arg *args = job->args;
    *out_product = (real_product){
        .gemm = {KTUNE_F64, out_product->args, job->grain, read_operand, expect_exactly},
        .integers = job,
        .args = {[GEMM_M] = args[GEMM_I32_M],
                 [GEMM_N] = args[GEMM_I32_N],
                 [GEMM_K] = args[GEMM_I32_K],
                 [GEMM_BATCH] = {.u32 = 1},
                 [GEMM_TRANS_B] = args[GEMM_I32_TRANS_B],
                 [GEMM_LDA] = args[GEMM_I32_K],
                 [GEMM_LDB] = args[args[GEMM_I32_TRANS_B].u32 ? GEMM_I32_K : GEMM_I32_N],
                 [GEMM_LDC] = args[GEMM_I32_N],
                 [GEMM_ALPHA] = {.f64 = 1}}};
}

static size_t count_parts(const reference_job *job)
{
    real_product product;
    describe_product(job, &product);
    return gemm_reference.count_parts(&product.gemm);
}

static void compute_part(const reference_job *job, size_t part)
{
    real_product product;
    describe_product(job, &product);
    gemm_reference.compute_part(&product.gemm, part);
}

const host_reference gemm_to_i32_reference = {count_parts, compute_part};
