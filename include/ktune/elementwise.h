/* Arithmetic on each element of a tensor. ktune.h includes this file.
 *
 * The types are f32, f64, f16 and bf16, and any strides will do. To work in place, give one tensor
 * as both an input and the result; the result shares no memory with an input in any other way. */
#ifndef KTUNE_ELEMENTWISE_H
#define KTUNE_ELEMENTWISE_H

#include "ktune/ktune.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ktune_elementwise_desc {
    size_t size;
    ktune_dtype dtype;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_elementwise_desc;

/* The shape that c must have, by NumPy's rules: a and b are lined up at their last axes, and an
 * axis that one lacks, or has with a size of 1, is repeated. */
KTUNE_API ktune_status ktune_broadcast_shape(const ktune_tensor *a, const ktune_tensor *b,
                                             size_t *out_rank, int64_t out_sizes[KTUNE_MAX_RANK]);

/* c = a + b, a - b, a * b and a / b. */
KTUNE_API ktune_status ktune_add(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                 const ktune_tensor *a, const ktune_tensor *b,
                                 const ktune_tensor *c);
KTUNE_API ktune_status ktune_sub(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                 const ktune_tensor *a, const ktune_tensor *b,
                                 const ktune_tensor *c);
KTUNE_API ktune_status ktune_mul(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                 const ktune_tensor *a, const ktune_tensor *b,
                                 const ktune_tensor *c);
KTUNE_API ktune_status ktune_div(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                 const ktune_tensor *a, const ktune_tensor *b,
                                 const ktune_tensor *c);

/* c = max(a, 0), of the same shape. A NaN stays one. */
KTUNE_API ktune_status ktune_relu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                  const ktune_tensor *a, const ktune_tensor *c);

/* c = gelu(a), silu(a) and silu(a) * b, as ktune_activation defines them. These have no f64. */
KTUNE_API ktune_status ktune_gelu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                  const ktune_tensor *a, const ktune_tensor *c);
KTUNE_API ktune_status ktune_silu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                  const ktune_tensor *a, const ktune_tensor *c);
KTUNE_API ktune_status ktune_swiglu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                                    const ktune_tensor *a, const ktune_tensor *b,
                                    const ktune_tensor *c);

/* The tensors' buffers are not used: a plan is launched on one for each, in this order. */
KTUNE_API ktune_status ktune_plan_add(ktune_device *device, const ktune_elementwise_desc *desc,
                                      const ktune_tensor *a, const ktune_tensor *b,
                                      const ktune_tensor *c, ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_sub(ktune_device *device, const ktune_elementwise_desc *desc,
                                      const ktune_tensor *a, const ktune_tensor *b,
                                      const ktune_tensor *c, ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_mul(ktune_device *device, const ktune_elementwise_desc *desc,
                                      const ktune_tensor *a, const ktune_tensor *b,
                                      const ktune_tensor *c, ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_div(ktune_device *device, const ktune_elementwise_desc *desc,
                                      const ktune_tensor *a, const ktune_tensor *b,
                                      const ktune_tensor *c, ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_relu(ktune_device *device, const ktune_elementwise_desc *desc,
                                       const ktune_tensor *a, const ktune_tensor *c,
                                       ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_gelu(ktune_device *device, const ktune_elementwise_desc *desc,
                                       const ktune_tensor *a, const ktune_tensor *c,
                                       ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_silu(ktune_device *device, const ktune_elementwise_desc *desc,
                                       const ktune_tensor *a, const ktune_tensor *c,
                                       ktune_plan **out_plan);
KTUNE_API ktune_status ktune_plan_swiglu(ktune_device *device, const ktune_elementwise_desc *desc,
                                         const ktune_tensor *a, const ktune_tensor *b,
                                         const ktune_tensor *c, ktune_plan **out_plan);

/* ---- Casts ---- */

/* Copies x to y, which has its shape and shares no memory with it. The types are the floats, and
 * the integers of up to 32 bits. A float result is rounded once, to the nearest. An integer result
 * is cut towards 0 and held to its type's range, and NaN gives 0. */
typedef struct ktune_cast_desc {
    size_t size;
    ktune_dtype from, to;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_cast_desc;

KTUNE_API ktune_status ktune_cast(ktune_queue *queue, const ktune_cast_desc *desc,
                                  const ktune_tensor *x, const ktune_tensor *y);
KTUNE_API ktune_status ktune_plan_cast(ktune_device *device, const ktune_cast_desc *desc,
                                       const ktune_tensor *x, const ktune_tensor *y,
                                       ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
