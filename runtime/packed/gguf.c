/* GGUF's blocks. A row is a run of them, and each has its scales beside its codes. */
#include <inttypes.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "backends/support/status.h"
#include "runtime/packed/foreign.h"

enum { SMALL = 32, LARGE = 256, K_SUBS = LARGE / SMALL, Q6_RUN = 16 };

/* A block in our terms. Its scales are the bytes of our format's scale type. */
typedef struct block {
    uint8_t codes[LARGE];
    uint8_t scales[2][LARGE / Q6_RUN * sizeof(float)]; /* and then offsets */
    int8_t multipliers[2][K_SUBS];
} block;

typedef struct gguf_type {
    size_t length, bytes;
    void (*read)(const uint8_t *from, block *out);
    ktune_dtype dtype, scale_type;
    int64_t block, sub_block;
} gguf_type;

/* `count` bytes hold as many codes in their low halves, and the next ones in their high halves. */
static void split_nibbles(const uint8_t *from, size_t count, uint8_t flip, uint8_t *out_codes)
{
    for (size_t i = 0; i < count; i++) {
        out_codes[i] = (from[i] & 15) ^ flip;
        out_codes[count + i] = from[i] >> 4 ^ flip;
    }
}

/* An f16 scale, and codes with 8 added. */
static void read_q4_0(const uint8_t *from, block *out)
{
    memcpy(out->scales[0], from, 2);
    split_nibbles(from + 2, SMALL / 2, 8, out->codes);
}

/* An f16 scale and offset, and codes. */
static void read_q4_1(const uint8_t *from, block *out)
{
    memcpy(out->scales[0], from, 2);
    memcpy(out->scales[1], from + 2, 2);
    split_nibbles(from + 4, SMALL / 2, 0, out->codes);
}

static void read_q8_0(const uint8_t *from, block *out)
{
    memcpy(out->scales[0], from, 2);
    memcpy(out->codes, from + 2, SMALL);
}

/* The scale is 2^(e - 127), which is the bf16 with that exponent; for 0, a subnormal one. The
 * microscaling formats take 255 for NaN. */
static void read_mxfp4(const uint8_t *from, block *out)
{
    uint16_t scale = (uint16_t)(from[0] << 7 | (from[0] == 0 || from[0] == UINT8_MAX) << 6);
    memcpy(out->scales[0], &scale, sizeof scale);
    split_nibbles(from + 1, SMALL / 2, 0, out->codes);
}

/* Two f16, of which the second is subtracted, and 12 bytes with two multipliers of 6 bits for each
 * sub-block. Those of the last four have their top two bits in the bytes of the first four. */
static void read_k_quant(const uint8_t *from, const uint8_t *nibbles, block *out)
{
    const uint8_t *six = from + 4;
    memcpy(out->scales[0], from, 2);
    memcpy(out->scales[1], from + 2, 2);
    for (size_t i = 0; i < 4; i++) {
        out->multipliers[0][i] = (int8_t)(six[i] & 63);
        out->multipliers[1][i] = (int8_t) - (six[4 + i] & 63);
        out->multipliers[0][4 + i] = (int8_t)((six[8 + i] & 15) | six[i] >> 6 << 4);
        out->multipliers[1][4 + i] = (int8_t) - (six[8 + i] >> 4 | six[4 + i] >> 6 << 4);
        split_nibbles(nibbles + i * SMALL, SMALL, 0, out->codes + 2 * i * SMALL);
    }
}

static void read_q4_k(const uint8_t *from, block *out)
{
    read_k_quant(from, from + 16, out);
}

/* Before the nibbles come 32 bytes, in which each sub-block has one bit: its codes' fifth. */
static void read_q5_k(const uint8_t *from, block *out)
{
    read_k_quant(from, from + 16 + SMALL, out);
    for (size_t i = 0; i < LARGE; i++)
        out->codes[i] |= (from[16 + i % SMALL] >> i / SMALL & 1) << 4;
}

/* The codes' low four bits and their high two, each for two halves of the block; a signed byte for
 * each run of 16; and an f16 scale. A code has 32 added. */
static void read_q6_k(const uint8_t *from, block *out)
{
    const uint8_t *high = from + LARGE / 2, *multipliers = high + LARGE / 4;
    float scale = (float)dtype_load(KTUNE_F16, multipliers + LARGE / Q6_RUN, 0);
    for (size_t half = 0; half < 2; half++)
        split_nibbles(from + half * LARGE / 4, LARGE / 4, 0, out->codes + half * LARGE / 2);
    for (size_t i = 0; i < LARGE; i++) {
        unsigned top = high[i / (LARGE / 2) * SMALL + i % SMALL] >> i / SMALL % 4 * 2 & 3;
        out->codes[i] = (uint8_t)((out->codes[i] | top << 4) - 32);
    }
    for (size_t i = 0; i < LARGE / Q6_RUN; i++)
        dtype_store(KTUNE_F32, out->scales[0], i, scale * (float)(int8_t)multipliers[i]);
}

static const gguf_type types[] = {
    [KTUNE_GGUF_Q4_0] = {SMALL, 18, read_q4_0, KTUNE_Q4F, KTUNE_F16, SMALL},
    [KTUNE_GGUF_Q4_1] = {SMALL, 20, read_q4_1, KTUNE_Q4U, KTUNE_F16, SMALL},
    [KTUNE_GGUF_Q8_0] = {SMALL, 34, read_q8_0, KTUNE_Q8F, KTUNE_F16, SMALL},
    [KTUNE_GGUF_Q4_K] = {LARGE, 144, read_q4_k, KTUNE_Q4U, KTUNE_F16, LARGE, SMALL},
    [KTUNE_GGUF_Q5_K] = {LARGE, 176, read_q5_k, KTUNE_Q8U, KTUNE_F16, LARGE, SMALL},
    [KTUNE_GGUF_Q6_K] = {LARGE, 210, read_q6_k, KTUNE_Q8F, KTUNE_F32, Q6_RUN},
    [KTUNE_GGUF_MXFP4] = {SMALL, 17, read_mxfp4, KTUNE_E2M1, KTUNE_BF16, SMALL}};

ktune_status gguf_describe(import *import, ktune_packed_format *format)
{
    const ktune_foreign_weights *from = &import->from;
    const gguf_type *type = import->gguf = &types[from->layout];
    if ((size_t)from->k % type->length)
        return fail(KTUNE_INVALID, "the weights' k is %" PRId64 "; this layout has blocks of %zu",
                    from->k, type->length);
    format->dtype = type->dtype;
    format->scale_type = type->scale_type;
    format->block[1] = type->block;
    format->sub_block = type->sub_block;
    return import_check_array("data", from->data, from->bytes,
                              (size_t)(from->n * from->k) / type->length * type->bytes);
}

void gguf_import_rows(void *data, size_t first, size_t end)
{
    const import *import = data;
    const gguf_type *type = import->gguf;
    const packed_layout *layout = &import->layout;
    size_t across = (size_t)import->from.k / type->length, blocks = (size_t)import->from.n * across;
    size_t scale_bytes = type->length / (size_t)type->block * dtypes[type->scale_type].size;
    for (size_t i = first * across; i < end * across; i++) {
        block block;
        type->read((const uint8_t *)import->from.data + i * type->bytes, &block);
        import_codes(import, i / across, i % across * type->length, type->length, block.codes);
        for (size_t part = 0; part <= dtype_has_offsets(type->dtype); part++) {
            size_t place = part * blocks + i;
            memcpy(import->packed + layout->value_bytes + place * scale_bytes, block.scales[part],
                   scale_bytes);
            if (layout->sub_blocks)
                memcpy(import->packed + layout->code_bytes + place * K_SUBS,
                       block.multipliers[part], K_SUBS);
        }
    }
}
