/* Products with packed weights, and the activations that they take. ktune.h includes this file. */
#include "ktune/ktune.h"

#ifndef KTUNE_QGEMM_H
#define KTUNE_QGEMM_H

#include "ktune/quantize.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Products ---- */

/* Y[m,n] = X[m,k] W[n,k]^T, row-major, and summed in f32. W is a packed tensor of rank 2, in any
 * layout and of any type but KTUNE_BINARY.
 * Y has X's type; beside i8 it is f16. */
typedef struct ktune_qgemm_desc {
    size_t size;
    const ktune_packed_format *weights; /* gives n and k; no call keeps the pointer */
    size_t weight_bytes;                /* the length of W, which must be the format's */
    int64_t m;
    ktune_dtype x_type; /* KTUNE_F16, KTUNE_BF16, KTUNE_F32 or KTUNE_I8; 0 means f16 */
    bool relu;          /* the same as the activation ReLU */
    bool f32_result;    /* Y is f32 whatever X is */
    /* For a plan: the bytes that every buffer will be aligned to; 0 means 16. */
    size_t alignment;
    /* n elements of Y's type that are added to every row, unless the handle is NULL. A plan takes
     * them as its fourth buffer. */
    ktune_buffer bias;
    /* For an X of i8: the f32 scale of each row. A plan takes them as its fifth buffer. */
    ktune_buffer x_scales;
    ktune_activation activation;
    ktune_buffer residual; /* unless its handle is NULL; a plan takes it as its sixth buffer */
} ktune_qgemm_desc;

/* `w` holds the values and then the scales. Scales that lie unaligned there are copied to the
 * workspace at each launch. */
KTUNE_API ktune_status ktune_qgemm(ktune_queue *queue, const ktune_qgemm_desc *desc, ktune_buffer x,
                                   ktune_buffer w, ktune_buffer y);
KTUNE_API ktune_status ktune_plan_qgemm(ktune_device *device, const ktune_qgemm_desc *desc,
                                        ktune_plan **out_plan);

/* Puts weights from host memory into a new buffer, in the layout that the queue's device multiplies
 * fastest, whatever m is. No code or scale changes. From then on they go by *out_format, whose size
 * the caller sets and which may be `format` itself, and by *out_bytes. The caller destroys the
 * buffer.
 *
 * The format's type may also be a float. The weights are then row-major: [n, k] for ktune_gemm, or
 * [k, r, s, c / groups] for ktune_conv2d. Give out_format's `layout` to those calls. With
 * KTUNE_WEIGHTS_WINOGRAD as `format`'s own, the caller allows that for filters of 3 x 3 which will
 * have no stride or dilation; docs/layers.md says how its rounding differs. */
KTUNE_API ktune_status ktune_prepare_weights(ktune_queue *queue, const ktune_packed_format *format,
                                             const void *packed, size_t bytes,
                                             ktune_packed_format *out_format,
                                             ktune_buffer *out_buffer, size_t *out_bytes);

/* ---- Activations ---- */

/* Rounds X[m,k] to i8 codes, with an f32 scale for each row: max|x| / 127. A code is x / scale,
 * rounded to the nearest; within f32's error of a tie it may be either. A row with nothing above
 * 1e-36 gets codes of 0, and one with an infinity or a NaN gets that as its scale. */
typedef struct ktune_quantize_rows_desc {
    size_t size;
    ktune_dtype dtype; /* of X: KTUNE_F16, KTUNE_F32 or KTUNE_BF16 */
    int64_t m, k;
    size_t alignment; /* as for qgemm */
} ktune_quantize_rows_desc;

KTUNE_API ktune_status ktune_quantize_rows(ktune_queue *queue, const ktune_quantize_rows_desc *desc,
                                           ktune_buffer x, ktune_buffer codes, ktune_buffer scales);
KTUNE_API ktune_status ktune_plan_quantize_rows(ktune_device *device,
                                                const ktune_quantize_rows_desc *desc,
                                                ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
