/* The calls that take or give indices, which are i32. ktune.h includes this file.
 *
 * Tensors are row-major with no gaps. An axis is counted from the first, which is 0, or from the
 * last, which is -1. A plan is launched on the tensors' buffers, in the same order. */
#include "ktune/ktune.h"

#ifndef KTUNE_INDICES_H
#define KTUNE_INDICES_H

#ifdef __cplusplus
extern "C" {
#endif

/* Takes slices of a table in f32, f64, f16 or bf16, as ONNX's Gather: y has the table's shape, with
 * that of the indices in place of the axis. A negative index counts from the end, and one that is
 * out of range gives zeros. */
typedef struct ktune_gather_desc {
    size_t size;
    ktune_dtype dtype;
    int64_t axis;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_gather_desc;

KTUNE_API ktune_status ktune_gather(ktune_queue *queue, const ktune_gather_desc *desc,
                                    const ktune_tensor *table, const ktune_tensor *indices,
                                    const ktune_tensor *y);
KTUNE_API ktune_status ktune_plan_gather(ktune_device *device, const ktune_gather_desc *desc,
                                         const ktune_tensor *table, const ktune_tensor *indices,
                                         const ktune_tensor *y, ktune_plan **out_plan);

/* The index of the greatest element along an axis of x, which is f32, f16 or bf16. NaN is the
 * greatest of all. y lacks that axis, or has it with a size of 1. */
typedef struct ktune_argmax_desc {
    size_t size;
    ktune_dtype dtype;
    bool last; /* of equal elements it takes the last, and not the first */
    int64_t axis;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_argmax_desc;

KTUNE_API ktune_status ktune_argmax(ktune_queue *queue, const ktune_argmax_desc *desc,
                                    const ktune_tensor *x, const ktune_tensor *y);
KTUNE_API ktune_status ktune_plan_argmax(ktune_device *device, const ktune_argmax_desc *desc,
                                         const ktune_tensor *x, const ktune_tensor *y,
                                         ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
