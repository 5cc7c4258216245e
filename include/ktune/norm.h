/* Norms along the last axis. ktune.h includes this file. */
#include "ktune/ktune.h"

#ifndef KTUNE_NORM_H
#define KTUNE_NORM_H

#ifdef __cplusplus
extern "C" {
#endif

/* With h = x + residual, and means along the last axis:
 *
 *     rms_norm     y = h / sqrt(mean(h^2) + epsilon) * scale + bias
 *     layer_norm   the same of h - mean(h)
 *
 * The types are f32, f16 and bf16, and h is not rounded on its way to y. All tensors have that
 * type, and are row-major with no gaps. y may be x, and `total` may be x or the residual. */
typedef struct ktune_norm_desc {
    size_t size;
    ktune_dtype dtype;
    double epsilon;
    /* Each of these may be NULL. No call keeps the pointers. */
    const ktune_tensor *scale, *bias; /* as long as the last axis */
    const ktune_tensor *residual;
    const ktune_tensor *total; /* receives h */
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_norm_desc;

KTUNE_API ktune_status ktune_rms_norm(ktune_queue *queue, const ktune_norm_desc *desc,
                                      const ktune_tensor *x, const ktune_tensor *y);
KTUNE_API ktune_status ktune_layer_norm(ktune_queue *queue, const ktune_norm_desc *desc,
                                        const ktune_tensor *x, const ktune_tensor *y);

/* A plan is launched on x, y, scale, bias, total and residual. Absent ones are not read. */
KTUNE_API ktune_status ktune_plan_rms_norm(ktune_device *device, const ktune_norm_desc *desc,
                                           const ktune_tensor *x, const ktune_tensor *y,
                                           ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_layer_norm(ktune_device *device, const ktune_norm_desc *desc,
                                             const ktune_tensor *x, const ktune_tensor *y,
                                             ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
