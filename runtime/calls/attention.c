/* The public calls for attention and RoPE. */
#include <inttypes.h>
#include <math.h>

#include "generated/attention_args.h"
#include "generated/rope_args.h"
#include "runtime/calls/single.h"

/* Places, from the last axis. */
enum { DEPTH, TOKENS, HEADS, BATCH, AXES };

static ktune_status check_heads(const char *kernel, const char *name, const ktune_tensor *tensor,
                                bool is_output)
{
    TRY(tensor_check(kernel, name, tensor, is_output));
    if (tensor->rank > AXES)
        return fail(KTUNE_INVALID, "%s: %s is %s; it must have at most 4 axes", kernel, name,
                    SHAPE(tensor));
    if (size_at(tensor, DEPTH) > 1 && stride_at(tensor, DEPTH) != 1 && tensor_count(tensor) > 0)
        return fail(KTUNE_UNSUPPORTED, "%s: %s has the strides %s; its last axis must have no gaps",
                    kernel, name, format_list(tensor->strides, tensor->rank).text);
    return KTUNE_OK;
}

static ktune_status expect_heads(const char *kernel, const char *name, const ktune_tensor *tensor,
                                 const int64_t sizes[AXES])
{
    for (size_t place = 0; place < AXES; place++)
        if (size_at(tensor, place) != sizes[BATCH - place])
            return tensor_expect(kernel, name, tensor, AXES, sizes);
    return KTUNE_OK;
}

/* NULL passes. */
static ktune_status check_numbers(const char *kernel, const char *name, const ktune_tensor *tensor,
                                  int64_t count)
{
    if (!tensor)
        return KTUNE_OK;
    TRY(tensor_check_dense(kernel, name, tensor));
    return tensor_count(tensor) == count
               ? KTUNE_OK
               : fail(KTUNE_INVALID, "%s: %s is %s; it must have %" PRId64 " elements", kernel,
                      name, SHAPE(tensor), count);
}

/* For the batch, the heads and the tokens. An axis of one element keeps the kernel's default. */
static void spell_strides(const ktune_tensor *tensor, int64_t *out_sizes)
{
    for (size_t place = BATCH; place >= TOKENS; place--)
        *out_sizes++ = size_at(tensor, place) > 1 ? spell_size(stride_at(tensor, place)) : 0;
}

/* ---- RoPE ---- */

static ktune_status check_rope(const ktune_rope_desc *desc, const ktune_tensor *x,
                               const ktune_tensor *positions, const ktune_tensor *y)
{
    TRY(check_heads("rope", "x", x, false));
    TRY(check_heads("rope", "y", y, true));
    TRY(tensor_check_dense("rope", "cosines", desc->cosines));
    TRY(tensor_check_dense("rope", "sines", desc->sines));
    TRY(tensor_check_dense("rope", "positions", positions));
    int64_t batch = size_at(x, BATCH), d = size_at(x, DEPTH);
    TRY(check_numbers("rope", "positions", positions, batch * size_at(x, TOKENS)));
    TRY(check_numbers("rope", "starts", desc->starts, batch));
    TRY(expect_heads(
        "rope", "y", y,
        (int64_t[]){batch, size_at(x, HEADS), size_at(desc->starts ? y : x, TOKENS), d}));
    if (desc->cosines->rank != 2 || d % 2 || 2 * size_at(desc->cosines, 0) > d)
        return fail(KTUNE_INVALID,
                    "rope: x is %s and the cosines are %s; they must be [positions, pairs], and a "
                    "head must have an even size and at least those pairs",
                    SHAPE(x), SHAPE(desc->cosines));
    if (desc->turned_heads < 0 || desc->turned_heads > size_at(x, HEADS))
        return fail(KTUNE_INVALID, "rope: turned_heads is %" PRId64 ", but x is %s",
                    desc->turned_heads, SHAPE(x));
    return tensor_expect("rope", "sines", desc->sines, 2, desc->cosines->sizes);
}

static ktune_status describe_rope(const ktune_rope_desc *theirs, const ktune_tensor *x,
                                  const ktune_tensor *positions, const ktune_tensor *y,
                                  single_call *out_call)
{
    ktune_rope_desc desc;
    REQUIRE_DESC(theirs);
    TRY(READ_DESC(ktune_rope_desc, alignment, theirs, &desc));
    TRY(check_rope(&desc, x, positions, y));
    int64_t sizes[ROPE_SIZE_COUNT] = {[ROPE_SIZE_TOKENS] = size_at(x, TOKENS),
                                      [ROPE_SIZE_HEADS] = size_at(x, HEADS),
                                      [ROPE_SIZE_D] = size_at(x, DEPTH),
                                      [ROPE_SIZE_BATCH] = spell_size(size_at(x, BATCH)),
                                      [ROPE_SIZE_TURNED] = spell_size(2 * size_at(desc.cosines, 0)),
                                      [ROPE_SIZE_TURNED_HEADS] = desc.turned_heads,
                                      [ROPE_SIZE_INTERLEAVED] = desc.interleaved,
                                      [ROPE_SIZE_TABLE_ROWS] = spell_size(size_at(desc.cosines, 1)),
                                      [ROPE_SIZE_APPENDS] = desc.starts != NULL,
                                      [ROPE_SIZE_CAPACITY] = spell_size(size_at(y, TOKENS))};
    spell_strides(x, &sizes[ROPE_SIZE_X_BATCH]);
    spell_strides(y, &sizes[ROPE_SIZE_Y_BATCH]);
    SINGLE_INIT(out_call, "rope", desc, sizes, x, y, positions, desc.cosines, desc.sines,
                desc.starts);
    return KTUNE_OK;
}

ktune_status ktune_rope(ktune_queue *queue, const ktune_rope_desc *desc, const ktune_tensor *x,
                        const ktune_tensor *positions, const ktune_tensor *y)
{
    SINGLE_RUN(describe_rope, desc, x, positions, y);
}

ktune_status ktune_plan_rope(ktune_device *device, const ktune_rope_desc *desc,
                             const ktune_tensor *x, const ktune_tensor *positions,
                             const ktune_tensor *y, ktune_plan **out_plan)
{
    SINGLE_PLAN(describe_rope, desc, x, positions, y);
}

ktune_status ktune_rope_tables(double base, size_t positions, size_t pairs, float *out_cosines,
                               float *out_sines)
{
    REQUIRE(out_cosines || !positions || !pairs);
    REQUIRE(out_sines || !positions || !pairs);
    if (!(base > 0))
        return fail(KTUNE_INVALID, "rope: the base is %g; it must be above 0", base);
    for (size_t i = 0; i < pairs; i++) {
        double frequency = pow(base, -(double)i / (double)pairs);
        for (size_t position = 0; position < positions; position++) {
            out_cosines[position * pairs + i] = (float)cos((double)position * frequency);
            out_sines[position * pairs + i] = (float)sin((double)position * frequency);
        }
    }
    return KTUNE_OK;
}

/* ---- Attention ---- */

static ktune_status check_mask(const ktune_tensor *mask, const ktune_tensor *q, int64_t keys)
{
    TRY(check_heads("attention", "the mask", mask, false));
    bool fits = size_at(mask, DEPTH) == keys;
    for (size_t place = TOKENS; place < AXES; place++)
        fits &= size_at(mask, place) == 1 || size_at(mask, place) == size_at(q, place);
    return fits ? KTUNE_OK
                : fail(KTUNE_INVALID,
                       "attention: the mask is %s and q is %s; it must broadcast to q's other "
                       "axes, and end in the %" PRId64 " keys",
                       SHAPE(mask), SHAPE(q), keys);
}

static ktune_status check_attention(const ktune_attention_desc *desc, const ktune_tensor *q,
                                    const ktune_tensor *k, const ktune_tensor *v,
                                    const ktune_tensor *y)
{
    TRY(check_heads("attention", "q", q, false));
    TRY(check_heads("attention", "k", k, false));
    TRY(check_heads("attention", "v", v, false));
    TRY(check_heads("attention", "y", y, true));
    int64_t batch = size_at(q, BATCH), kv_heads = size_at(k, HEADS), keys = size_at(k, TOKENS);
    if (kv_heads == 0 || size_at(q, HEADS) % kv_heads != 0)
        return fail(KTUNE_INVALID,
                    "attention: q is %s and k is %s; q's heads must be a multiple of k's", SHAPE(q),
                    SHAPE(k));
    TRY(expect_heads("attention", "k", k, (int64_t[]){batch, kv_heads, keys, size_at(q, DEPTH)}));
    TRY(expect_heads("attention", "v", v, (int64_t[]){batch, kv_heads, keys, size_at(v, DEPTH)}));
    TRY(expect_heads("attention", "y", y,
                     (int64_t[]){batch, size_at(q, HEADS), size_at(q, TOKENS), size_at(v, DEPTH)}));
    TRY(check_numbers("attention", "lengths", desc->lengths, batch));
    return desc->mask ? check_mask(desc->mask, q, keys) : KTUNE_OK;
}

static ktune_status describe_attention(const ktune_attention_desc *theirs, const ktune_tensor *q,
                                       const ktune_tensor *k, const ktune_tensor *v,
                                       const ktune_tensor *y, single_call *out_call)
{
    ktune_attention_desc desc;
    REQUIRE_DESC(theirs);
    TRY(READ_DESC(ktune_attention_desc, alignment, theirs, &desc));
    TRY(check_attention(&desc, q, k, v, y));
    int64_t sizes[ATTENTION_SIZE_COUNT] = {[ATTENTION_SIZE_HEADS] = size_at(q, HEADS),
                                           [ATTENTION_SIZE_Q] = size_at(q, TOKENS),
                                           [ATTENTION_SIZE_KV] = size_at(k, TOKENS),
                                           [ATTENTION_SIZE_D] = size_at(q, DEPTH),
                                           [ATTENTION_SIZE_BATCH] = spell_size(size_at(q, BATCH)),
                                           [ATTENTION_SIZE_KV_HEADS] = size_at(k, HEADS),
                                           [ATTENTION_SIZE_DV] = spell_size(size_at(v, DEPTH)),
                                           [ATTENTION_SIZE_CAUSAL] = desc.causality,
                                           [ATTENTION_SIZE_MASK] = desc.mask != NULL,
                                           [ATTENTION_SIZE_LENGTHS] = desc.lengths != NULL};
    spell_strides(q, &sizes[ATTENTION_SIZE_Q_BATCH]);
    spell_strides(k, &sizes[ATTENTION_SIZE_K_BATCH]);
    spell_strides(v, &sizes[ATTENTION_SIZE_V_BATCH]);
    spell_strides(y, &sizes[ATTENTION_SIZE_Y_BATCH]);
    for (size_t place = TOKENS; desc.mask && place < AXES; place++)
        sizes[ATTENTION_SIZE_MASK_BATCH + BATCH - place] = spell_size(stride_at(desc.mask, place));
    SINGLE_INIT(out_call, "attention", desc, sizes, q, k, v, y, desc.mask, desc.lengths);
    single_set_scalar(out_call, ATTENTION_SCALE,
                      desc.scale != 0 ? desc.scale : 1 / sqrt((double)size_at(q, DEPTH)));
    return KTUNE_OK;
}

ktune_status ktune_attention(ktune_queue *queue, const ktune_attention_desc *desc,
                             const ktune_tensor *q, const ktune_tensor *k, const ktune_tensor *v,
                             const ktune_tensor *y)
{
    SINGLE_RUN(describe_attention, desc, q, k, v, y);
}

ktune_status ktune_plan_attention(ktune_device *device, const ktune_attention_desc *desc,
                                  const ktune_tensor *q, const ktune_tensor *k,
                                  const ktune_tensor *v, const ktune_tensor *y,
                                  ktune_plan **out_plan)
{
    SINGLE_PLAN(describe_attention, desc, q, k, v, y);
}
