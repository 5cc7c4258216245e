/* Attention, and the rotary position embedding that fills its cache. ktune.h includes this file.
 *
 * The types are f32, f16 and bf16. Heads are tensors of [batch, heads, tokens, d], in which leading
 * axes of size 1 may be left out. The last axis has no gaps, and the others any strides. Positions,
 * starts and lengths are i32 with no gaps, and are read on the device, so one plan or graph serves
 * every step of a sequence. No call keeps a descriptor's pointers. */
#include "ktune/ktune.h"

#ifndef KTUNE_ATTENTION_H
#define KTUNE_ATTENTION_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- RoPE ---- */

/* Turns the pair (a, b) number i of each head into (a cos - b sin, b cos + a sin), by the entries
 * [position, i] of two tables. The rest of a head is copied, and its whole size is even. y may be
 * x.
 *
 * A token is left out if the tables lack its position, or y has no place for it. */
typedef struct ktune_rope_desc {
    size_t size;
    ktune_dtype dtype;
    bool interleaved; /* a pair is the elements 2i and 2i + 1, and not i and i + pairs */
    const ktune_tensor *cosines, *sines; /* [positions, pairs] in f32, with no gaps */
    /* Only so many heads turn, as when a token's heads of V follow those of K. 0 means all. */
    int64_t turned_heads;
    /* NULL, or a number for each item of the batch. y is then a cache of any length, and the item's
     * tokens are written to it from there on. A negative one leaves the item out. */
    const ktune_tensor *starts;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_rope_desc;

/* `positions` has one for each token of each item. */
KTUNE_API ktune_status ktune_rope(ktune_queue *queue, const ktune_rope_desc *desc,
                                  const ktune_tensor *x, const ktune_tensor *positions,
                                  const ktune_tensor *y);
/* A plan is launched on x, y, positions, cosines, sines and starts. */
KTUNE_API ktune_status ktune_plan_rope(ktune_device *device, const ktune_rope_desc *desc,
                                       const ktune_tensor *x, const ktune_tensor *positions,
                                       const ktune_tensor *y, ktune_plan **out_plan);

/* Fills tables in host memory for the usual angles, position / base^(i / pairs). */
KTUNE_API ktune_status ktune_rope_tables(double base, size_t positions, size_t pairs,
                                         float *out_cosines, float *out_sines);

/* ---- Attention ---- */

typedef enum ktune_causality {
    KTUNE_CAUSAL_NONE = 0,
    KTUNE_CAUSAL_END = 1, /* the last query sees every key, and each earlier one a key less */
    KTUNE_CAUSAL_START =
        2 /* the first query sees one key, as with PyTorch's and ONNX's is_causal */
} ktune_causality;

/* y = softmax(scale q k^T + mask) v. k and v may have fewer heads than q, and each then serves
 * several consecutive ones. v's last axis may differ from k's; both are at most 512. A query that
 * sees no key gives zeros. y shares no memory with the inputs.
 *
 * Sums are f32. On the matrix units, the softmax's weights are rounded to the type. */
typedef struct ktune_attention_desc {
    size_t size;
    ktune_dtype dtype;
    ktune_causality causality;
    double scale; /* 0 means 1 / sqrt(d) */
    /* NULL, or numbers of that type that broadcast to [batch, heads, queries, keys], with one for
     * each key. -inf hides a key. A hidden key's weight is 0, so its row of v must be finite. */
    const ktune_tensor *mask;
    /* NULL, or for each item of the batch the number of its keys. The rest of k and v is not read.
     */
    const ktune_tensor *lengths;
    size_t alignment; /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
} ktune_attention_desc;

KTUNE_API ktune_status ktune_attention(ktune_queue *queue, const ktune_attention_desc *desc,
                                       const ktune_tensor *q, const ktune_tensor *k,
                                       const ktune_tensor *v, const ktune_tensor *y);
/* A plan is launched on q, k, v, y, mask and lengths. */
KTUNE_API ktune_status ktune_plan_attention(ktune_device *device, const ktune_attention_desc *desc,
                                            const ktune_tensor *q, const ktune_tensor *k,
                                            const ktune_tensor *v, const ktune_tensor *y,
                                            ktune_plan **out_plan);

#ifdef __cplusplus
}
#endif

#endif
