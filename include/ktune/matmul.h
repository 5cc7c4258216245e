/* Products of matrices and vectors. ktune.h includes this file. */
#ifndef KTUNE_MATMUL_H
#define KTUNE_MATMUL_H

#include "ktune/ktune.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- GEMM ---- */

#define KTUNE_BROADCAST INT64_MIN

/* C[m,n] = alpha op(A)[m,k] op(B)[k,n] + beta C, row-major. With beta 0, C is not read; with
 * alpha 0, A and B are not read. */
typedef struct ktune_gemm_desc {
    size_t size;
    ktune_dtype dtype;
    bool trans_a; /* A is stored as [k,m] */
    bool trans_b; /* B is stored as [n,k] */
    int64_t m, n, k;
    double alpha, beta;
    int64_t lda, ldb, ldc; /* elements from one stored row to the next; 0 means no gap */
    int64_t batch;         /* the number of products; 0 means 1 */
    /* Elements from one matrix of a batch to the next; 0 means no gap. For A or B, KTUNE_BROADCAST
     * gives the whole batch one matrix. */
    int64_t stride_a, stride_b, stride_c;
    /* For a plan: the bytes that every buffer will be aligned to; 0 means 16. */
    size_t alignment;
    /* n elements that are added to every row, unless the handle is NULL. A plan takes them as its
     * fourth buffer. */
    ktune_buffer bias;
    bool relu;       /* makes negative results 0, after the bias */
    bool f32_result; /* C is f32, though A and B are f16 or bf16 */
} ktune_gemm_desc;

/* Selects, compiles and queues in one call. The queue keeps the plan and owns the workspace. */
KTUNE_API ktune_status ktune_gemm(ktune_queue *queue, const ktune_gemm_desc *desc, ktune_buffer a,
                                  ktune_buffer b, ktune_buffer c);
/* As ktune_run_on_host. The handle of a bias is a host pointer too. */
KTUNE_API ktune_status ktune_gemm_on_host(ktune_queue *const *queues, size_t queue_count,
                                          const ktune_gemm_desc *desc, const void *a, const void *b,
                                          void *c, size_t *out_chosen);
KTUNE_API ktune_status ktune_plan_gemm(ktune_device *device, const ktune_gemm_desc *desc,
                                       ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
