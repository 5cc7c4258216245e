/* Convolution. ktune.h includes this file. */
#ifndef KTUNE_CONV_H
#define KTUNE_CONV_H

#include "ktune/ktune.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Slides the filters W[k, c / groups, r, s] over the images X[n, c, h, w], to give Y[n, k, p, q]:
 *
 *   Y[i, f, y, x] = bias[f] + the sum over j, u and v of W[f, j, u, v] *
 *       X[i, first + j, y stride_h + u dilation_h - pad_top, x stride_w + v dilation_w - pad_left]
 *
 * where `first` is the first channel of f's group, and X is 0 outside an image. As in ONNX and
 * PyTorch, the filters are not flipped. Y shares no memory with the others.
 *
 * The tensors have no gaps. All are row-major; or X and Y are channels-last, and W is either. A
 * channels-last tensor has the sizes above, and strides that put its second axis innermost. */
typedef struct ktune_conv2d_desc {
    size_t size;
    ktune_dtype dtype; /* f32 or f64; or f16 or bf16, which are summed in f32 */
    bool relu;         /* the same as the activation ReLU */
    bool f32_result;   /* Y is f32, though X and W are f16 or bf16 */
    int64_t pad_top, pad_bottom, pad_left, pad_right;
    int64_t stride_h, stride_w;     /* 0 means 1 */
    int64_t dilation_h, dilation_w; /* 0 means 1 */
    /* Into how many equal parts the channels and the filters are cut; 0 means 1. With c of them,
     * the convolution is depthwise. */
    int64_t groups;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
    /* An element of type `dtype` for each filter, unless the handle is NULL. A plan takes them as
     * its fourth buffer. */
    ktune_buffer bias;
    ktune_activation activation;
    /* From ktune_prepare_weights. Such a W keeps its sizes and its channels-last strides. */
    ktune_weight_layout w_layout;
    ktune_buffer residual; /* unless its handle is NULL; a plan takes it as its fifth buffer */
} ktune_conv2d_desc;

/* The sizes that Y must have. The descriptor's type and the tensors' buffers are not used. */
KTUNE_API ktune_status ktune_conv2d_shape(const ktune_conv2d_desc *desc, const ktune_tensor *x,
                                          const ktune_tensor *w, int64_t out_sizes[4]);

KTUNE_API ktune_status ktune_conv2d(ktune_queue *queue, const ktune_conv2d_desc *desc,
                                    const ktune_tensor *x, const ktune_tensor *w,
                                    const ktune_tensor *y);

/* The tensors' buffers are not used: the plan is launched on those of X, W, Y and the bias. */
KTUNE_API ktune_status ktune_plan_conv2d(ktune_device *device, const ktune_conv2d_desc *desc,
                                         const ktune_tensor *x, const ktune_tensor *w,
                                         const ktune_tensor *y, ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
