/* GEMV in f64, by GEMM's reference: y is the one row of C, x that of A, and the matrix is B. GEMM
 * has no step between the elements of a row, so it sees a dense C, whose indices are translated. */
#include "kernels/gemm/args.h"
#include "kernels/gemv/args.h"
#include "kernels/kernel.h"

extern const host_reference gemm_reference;

typedef struct row_product {
    reference_job gemm; /* first, so that a callback can find the rest */
    const reference_job *gemv;
    launch_arg args[GEMM_ARG_COUNT];
} row_product;

static size_t index_in_y(const row_product *product, size_t in_c)
{
    const launch_arg *args = product->gemv->args;
    size_t length = product->args[GEMM_N].u32;
    return in_c / length * args[GEMV_STRIDE_Y].u32 + in_c % length * args[GEMV_INCY].u32;
}

static void read_operand(const reference_job *job, size_t arg, size_t first, size_t stride,
                         size_t count, double *out)
{
    static const enum gemv_arg buffers[] = {
        [GEMM_A] = GEMV_X, [GEMM_B] = GEMV_A, [GEMM_C] = GEMV_Y, [GEMM_BIAS] = GEMV_BIAS};
    const row_product *product = (const row_product *)job;
    if (arg == GEMM_C) {
        first = index_in_y(product, first);
        stride *= product->gemv->args[GEMV_INCY].u32;
    }
    product->gemv->read(product->gemv, buffers[arg], first, stride, count, out);
}

static void expect_result(const reference_job *job, size_t arg, size_t index, double result,
                          double bound)
{
    (void)arg;
    const row_product *product = (const row_product *)job;
    product->gemv->expect(product->gemv, GEMV_Y, index_in_y(product, index), result, bound);
}

static void describe_product(const reference_job *job, row_product *out_product)
{
    const launch_arg *args = job->args;
    bool trans = args[GEMV_TRANS].u32;
    *out_product = (row_product){
        .gemm = {job->dtype, out_product->args, job->grain, read_operand, expect_result},
        .gemv = job,
        .args = {[GEMM_M] = {.u32 = 1},
                 [GEMM_N] = args[trans ? GEMV_N : GEMV_M],
                 [GEMM_K] = args[trans ? GEMV_M : GEMV_N],
                 [GEMM_BATCH] = args[GEMV_BATCH],
                 [GEMM_TRANS_A] = {.u32 = true},
                 [GEMM_TRANS_B] = {.u32 = !trans},
                 [GEMM_LDA] = args[GEMV_INCX],
                 [GEMM_LDB] = args[GEMV_LDA],
                 [GEMM_STRIDE_A] = args[GEMV_STRIDE_X],
                 [GEMM_STRIDE_B] = args[GEMV_STRIDE_A],
                 [GEMM_STRIDE_C] = args[trans ? GEMV_N : GEMV_M],
                 [GEMM_HAS_BIAS] = args[GEMV_HAS_BIAS],
                 [GEMM_RELU] = args[GEMV_RELU],
                 [GEMM_ALPHA] = args[GEMV_ALPHA],
                 [GEMM_BETA] = args[GEMV_BETA]}};
}

static size_t count_parts(const reference_job *job)
{
    row_product product;
    describe_product(job, &product);
    return gemm_reference.count_parts(&product.gemm);
}

static void compute_part(const reference_job *job, size_t part)
{
    row_product product;
    describe_product(job, &product);
    gemm_reference.compute_part(&product.gemm, part);
}

const host_reference gemv_reference = {count_parts, compute_part};
