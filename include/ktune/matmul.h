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
    bool trans_a;    /* A is stored as [k,m] */
    bool trans_b;    /* B is stored as [n,k] */
    bool relu;       /* the same as the activation ReLU */
    bool f32_result; /* C is f32, though A and B are f16 or bf16 */
    int64_t m, n, k;
    double alpha, beta;
    int64_t lda, ldb, ldc; /* elements from one stored row to the next; 0 means no gap */
    int64_t batch;         /* the number of products; 0 means 1 */
    /* Elements from one matrix of a batch to the next; 0 means no gap. For A or B, KTUNE_BROADCAST
     * gives the whole batch one matrix. */
    int64_t stride_a, stride_b, stride_c;
    /* For a plan: the bytes that every buffer will be aligned to; 0 means 16. */
    size_t alignment;
    /* n elements of `dtype`, even with f32_result, that are added to every row, unless the handle
     * is NULL. A plan takes them as its fourth buffer. */
    ktune_buffer bias;
    ktune_activation activation;
    /* From ktune_prepare_weights. Such a B needs trans_b, and in a batch KTUNE_BROADCAST. */
    ktune_weight_layout b_layout;
    ktune_buffer residual; /* unless its handle is NULL; a plan takes it as its fifth buffer */
} ktune_gemm_desc;

/* Selects, compiles and queues in one call. The queue keeps the plan and owns the workspace. */
KTUNE_API ktune_status ktune_gemm(ktune_queue *queue, const ktune_gemm_desc *desc, ktune_buffer a,
                                  ktune_buffer b, ktune_buffer c);
/* As ktune_run_on_host. The handles of a bias and a residual are host pointers too. */
KTUNE_API ktune_status ktune_gemm_on_host(ktune_queue *const *queues, size_t queue_count,
                                          const ktune_gemm_desc *desc, const void *a, const void *b,
                                          void *c, size_t *out_chosen);
KTUNE_API ktune_status ktune_plan_gemm(ktune_device *device, const ktune_gemm_desc *desc,
                                       ktune_plan **out_plan);

/* ---- GEMV ---- */

/* y = alpha op(A[m,n]) x + beta y, row-major. With beta 0, y is not read; with alpha 0, A and x
 * are not read. */
typedef struct ktune_gemv_desc {
    size_t size;
    ktune_dtype dtype;
    bool trans;      /* x has m elements and y has n; else x has n and y has m */
    bool relu;       /* the same as the activation ReLU */
    bool f32_result; /* y is f32, though A and x are f16 or bf16 */
    int64_t m, n;    /* of A as it is stored */
    double alpha, beta;
    int64_t lda;        /* elements from one row to the next; 0 means no gap */
    int64_t incx, incy; /* and from one element of a vector to the next */
    int64_t batch;      /* the number of products; 0 means 1 */
    /* Elements from one product of a batch to the next; 0 means no gap. For A or x,
     * KTUNE_BROADCAST gives the whole batch the same one. */
    int64_t stride_a, stride_x, stride_y;
    size_t alignment; /* as for GEMM */
    /* As many elements as y has, of `dtype` even with f32_result, which are added to it unless the
     * handle is NULL. A plan takes them as its fourth buffer. */
    ktune_buffer bias;
    ktune_activation activation;
    ktune_buffer residual; /* unless its handle is NULL; a plan takes it as its fifth buffer */
} ktune_gemv_desc;

KTUNE_API ktune_status ktune_gemv(ktune_queue *queue, const ktune_gemv_desc *desc, ktune_buffer a,
                                  ktune_buffer x, ktune_buffer y);
KTUNE_API ktune_status ktune_plan_gemv(ktune_device *device, const ktune_gemv_desc *desc,
                                       ktune_plan **out_plan);

/* ---- Products of tensors ---- */

/* C = alpha A B + beta C, by the rules of NumPy's matmul. The last two axes of a tensor are a
 * matrix, and the axes before them are broadcast. A vector is taken as a row if it is A and as a
 * column if it is B, and C then lacks that axis. With beta 0, C is not read; with alpha 0, A and B
 * are not read. No element of C may share its memory with another, or with A or B.
 *
 * A matrix is used in place if its rows or its columns are contiguous and do not overlap, and a
 * vector if its stride is not 0. Any other goes through a copy in the workspace. */
typedef struct ktune_matmul_desc {
    size_t size;
    ktune_dtype dtype;
    bool f32_result; /* C is f32, though A and B are f16 or bf16 */
    double alpha, beta;
    size_t alignment; /* as for GEMM */
} ktune_matmul_desc;

/* The shape that C must have. The product of two vectors has rank 0, and one element. */
KTUNE_API ktune_status ktune_matmul_shape(const ktune_tensor *a, const ktune_tensor *b,
                                          size_t *out_rank, int64_t out_sizes[KTUNE_MAX_RANK]);

KTUNE_API ktune_status ktune_matmul(ktune_queue *queue, const ktune_matmul_desc *desc,
                                    const ktune_tensor *a, const ktune_tensor *b,
                                    const ktune_tensor *c);

/* The tensors' buffers are not used: the plan is launched on those of A, B and C. It is described
 * as the GEMM or GEMV that does its work. */
KTUNE_API ktune_status ktune_plan_matmul(ktune_device *device, const ktune_matmul_desc *desc,
                                         const ktune_tensor *a, const ktune_tensor *b,
                                         const ktune_tensor *c, ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
