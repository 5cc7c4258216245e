/* Weights in other libraries' layouts. ktune.h includes this file. No call here needs a device. */
#include "ktune/ktune.h"

#ifndef KTUNE_IMPORT_H
#define KTUNE_IMPORT_H

#include "ktune/quantize.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ktune_layout {
    KTUNE_GGUF_Q4_0 = 1,
    KTUNE_GGUF_Q4_1 = 2,
    KTUNE_GGUF_Q8_0 = 3,
    KTUNE_GGUF_Q4_K = 4,
    KTUNE_GGUF_Q5_K = 5,
    KTUNE_GGUF_Q6_K = 6,
    KTUNE_GGUF_MXFP4 = 7,
    KTUNE_GPTQ = 8,    /* 4 bits, with each zero point stored as one less, modulo 16 */
    KTUNE_GPTQ_V2 = 9, /* the same with the zero points as they are */
    KTUNE_AWQ = 10     /* 4 bits, in the layout that AutoAWQ calls GEMM */
} ktune_layout;

/* A matrix W[n,k] in host memory, as its file has it. Each length must be the layout's. */
typedef struct ktune_foreign_weights {
    size_t size;
    ktune_layout layout;
    int64_t n, k;
    const void *data; /* a GGUF tensor's blocks, or `qweight` */
    size_t bytes;

    /* The rest are for GPTQ and AWQ. */
    int64_t group;              /* the weights along k that share a scale; 0 or -1 means all */
    ktune_dtype scale_type;     /* KTUNE_F16 or KTUNE_BF16; 0 means f16 */
    const void *scales, *zeros; /* `scales` and `qzeros` */
    size_t scale_bytes, zero_bytes;
    const int32_t *groups; /* GPTQ's `g_idx`, with k elements; or NULL */
} ktune_foreign_weights;

/* A packed format that holds those weights exactly. The caller sets its size. */
KTUNE_API ktune_status ktune_import_format(const ktune_foreign_weights *weights,
                                           ktune_packed_format *out_format);

/* Writes them in that format, with no value changed.
 *
 * With GPTQ's act-order a group's columns lie apart, and are brought together here. Column i of the
 * result is then column out_order[i] of W, so gather X's columns by those k indices. out_order may
 * be NULL, and such weights are then refused. */
KTUNE_API ktune_status ktune_import_weights(const ktune_foreign_weights *weights, void *out_packed,
                                            size_t bytes, int32_t *out_order);

#ifdef __cplusplus
}
#endif

#endif
