/* Pooling of images, as in ONNX. ktune.h includes this file. */
#include "ktune/ktune.h"

#ifndef KTUNE_POOL_H
#define KTUNE_POOL_H

#ifdef __cplusplus
extern "C" {
#endif

/* x is [n, c, h, w] in f32, f16 or bf16. x and y are both row-major or both channels-last, with no
 * gaps. A NaN in a window is its result. A window with no pixel has the maximum -inf and the mean
 * 0. */
typedef struct ktune_pool_desc {
    size_t size;
    ktune_dtype dtype;
    /* A last window may overhang the padding, and none begins past the image. */
    bool ceil_mode;
    bool counts_padding; /* a mean takes the padding for zeros, and else leaves it out */
    int64_t window_h, window_w;
    int64_t pad_top, pad_bottom, pad_left, pad_right;
    int64_t stride_h, stride_w, dilation_h, dilation_w; /* 0 means 1 */
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_pool_desc;

/* The shape that y must have. */
KTUNE_API ktune_status ktune_pool_shape(const ktune_pool_desc *desc, const ktune_tensor *x,
                                        int64_t out_sizes[4]);

KTUNE_API ktune_status ktune_max_pool(ktune_queue *queue, const ktune_pool_desc *desc,
                                      const ktune_tensor *x, const ktune_tensor *y);
KTUNE_API ktune_status ktune_average_pool(ktune_queue *queue, const ktune_pool_desc *desc,
                                          const ktune_tensor *x, const ktune_tensor *y);

/* A plan is launched on x and y. */
KTUNE_API ktune_status ktune_plan_max_pool(ktune_device *device, const ktune_pool_desc *desc,
                                           const ktune_tensor *x, const ktune_tensor *y,
                                           ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_average_pool(ktune_device *device, const ktune_pool_desc *desc,
                                               const ktune_tensor *x, const ktune_tensor *y,
                                               ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
