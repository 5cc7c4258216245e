/* Products and logic on binary and ternary tensors. ktune.h includes this file.
 *
 * A packed operand's buffer holds what ktune_quantize or ktune_pack writes: the codes, flat and
 * lowest bits first, and then one f32 scale. It may have any alignment, though 16 is fastest. */
#include "ktune/ktune.h"

#ifndef KTUNE_BITNET_H
#define KTUNE_BITNET_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Products ---- */

/* C[m,n] = A[m,k] op(B)[k,n], row-major. Each element of C is an f32: the exact sum of the codes'
 * products, times the two scales. */
typedef struct ktune_bitgemm_desc {
    size_t size;
    ktune_dtype dtype; /* of A and B: KTUNE_BINARY or KTUNE_TERNARY */
    bool trans_b;      /* B is stored as [n,k], which is faster */
    int64_t m, n, k;   /* k is at most 2^24 */
    size_t alignment;  /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_bitgemm_desc;

KTUNE_API ktune_status ktune_bitgemm(ktune_queue *queue, const ktune_bitgemm_desc *desc,
                                     ktune_buffer a, ktune_buffer b, ktune_buffer c);
KTUNE_API ktune_status ktune_plan_bitgemm(ktune_device *device, const ktune_bitgemm_desc *desc,
                                          ktune_plan **out_plan);

/* ---- Logic ---- */

typedef enum ktune_bit_op {
    KTUNE_BIT_AND = 0,
    KTUNE_BIT_OR = 1,
    KTUNE_BIT_XOR = 2,
    KTUNE_BIT_NAND = 3
} ktune_bit_op;

/* c = a op b, for three binary tensors. The bits past c's last element are 0, and its scale is the
 * mean of a's and b's. c may be a or b, but must not overlap them otherwise. */
typedef struct ktune_bitwise_desc {
    size_t size;
    ktune_bit_op op;
    int64_t n;        /* the elements of each */
    size_t alignment; /* as for bitgemm */
} ktune_bitwise_desc;

KTUNE_API ktune_status ktune_bitwise(ktune_queue *queue, const ktune_bitwise_desc *desc,
                                     ktune_buffer a, ktune_buffer b, ktune_buffer c);
KTUNE_API ktune_status ktune_plan_bitwise(ktune_device *device, const ktune_bitwise_desc *desc,
                                          ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
