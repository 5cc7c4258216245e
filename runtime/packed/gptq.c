/* GPTQ's and AWQ's weights, which are (code - zero) scale. All three arrays are stored transposed,
 * with n along their rows. A word of 32 bits has eight zero points of neighbouring n. It has eight
 * codes of neighbouring k in GPTQ, and of neighbouring n in AWQ. */
#include <inttypes.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "backends/support/status.h"
#include "runtime/packed/foreign.h"

static size_t count_groups(const ktune_foreign_weights *from)
{
    return divide_up((size_t)from->k, (size_t)from->group);
}

/* The scales become f32, which holds each product of a zero point and a half exactly. */
ktune_status gptq_describe(import *import, ktune_packed_format *format)
{
    ktune_foreign_weights *from = &import->from;
    from->scale_type = from->scale_type ? from->scale_type : KTUNE_F16;
    if (from->scale_type != KTUNE_F16 && from->scale_type != KTUNE_BF16)
        return fail(KTUNE_INVALID, "the weights' scale_type is %d; it must be f16 or bf16",
                    from->scale_type);
    if (from->group < -1)
        return fail(KTUNE_INVALID, "the weights' group is %" PRId64 "; it must be -1 or more",
                    from->group);
    if (from->n % 8 || (from->k % 8 && from->layout != KTUNE_AWQ))
        return fail(KTUNE_INVALID,
                    "the weights are [%" PRId64 ", %" PRId64 "]; this layout packs them in eights",
                    from->n, from->k);
    from->group = from->group > 0 ? from->group : (int64_t)max_u64((uint64_t)from->k, 1);
    format->dtype = KTUNE_Q4U;
    format->scale_type = KTUNE_F32;
    format->block[1] = from->group;
    size_t blocks = (size_t)from->n * count_groups(from);
    TRY(import_check_array("data", from->data, from->bytes, (size_t)(from->n * from->k) / 2));
    TRY(import_check_array("scales", from->scales, from->scale_bytes, 2 * blocks));
    return import_check_array("zeros", from->zeros, from->zero_bytes, blocks / 2);
}

/* `next` has the place of each group's next column. Gives the first column that has no place. */
static size_t place_columns(const ktune_foreign_weights *from, size_t *next, int32_t *out_order)
{
    size_t k = (size_t)from->k, length = (size_t)from->group, groups = count_groups(from);
    for (size_t group = 0; group < groups; group++)
        next[group] = group * length;
    for (size_t column = 0; column < k; column++) {
        size_t group = (size_t)from->groups[column];
        if (group >= groups || next[group] == min_u64((group + 1) * length, k))
            return column;
        if (out_order)
            out_order[next[group]] = (int32_t)column;
        next[group]++;
    }
    return k;
}

ktune_status gptq_find_order(import *import, int32_t *out_order)
{
    const ktune_foreign_weights *from = &import->from;
    int64_t sorted = 0;
    while (sorted < from->k && from->groups[sorted] == sorted / from->group)
        sorted++;
    if (sorted == from->k)
        return KTUNE_OK;
    size_t *next = calloc(count_groups(from), sizeof *next);
    if (!next)
        return out_of_memory();
    size_t stray = place_columns(from, next, NULL);
    if (stray == (size_t)from->k && out_order)
        place_columns(from, next, out_order);
    free(next);
    if (stray < (size_t)from->k)
        return fail(KTUNE_INVALID,
                    "the weights' groups[%zu] is %d; there are %zu groups, each of %" PRId64
                    " columns",
                    stray, from->groups[stray], count_groups(from), from->group);
    import->order = out_order;
    return out_order
               ? KTUNE_OK
               : fail(KTUNE_INVALID,
                      "the weights have act-order, so their columns move; that needs out_order");
}

static uint8_t nibble_at(const void *words, size_t index)
{
    return ((const uint8_t *)words)[index / 2] >> index % 2 * 4 & 15;
}

void gptq_import_rows(void *data, size_t first, size_t end)
{
    const import *import = data;
    const ktune_foreign_weights *from = &import->from;
    size_t n = (size_t)from->n, k = (size_t)from->k, groups = count_groups(from);
    bool is_awq = from->layout == KTUNE_AWQ;
    for (size_t row = first; row < end; row++) {
        /* AWQ has the even ones of each eight first. */
        size_t place = is_awq ? row / 8 * 8 + row % 2 * 4 + row % 8 / 2 : row;
        for (size_t start = 0; start < k; start += RUN_LENGTH) {
            uint8_t codes[RUN_LENGTH];
            size_t count = min_u64(RUN_LENGTH, k - start);
            for (size_t i = 0; i < count; i++) {
                size_t column = import->order ? (size_t)import->order[start + i] : start + i;
                codes[i] = nibble_at(from->data, is_awq ? column * n + place
                                                        : (column / 8 * n + row) * 8 + column % 8);
            }
            import_codes(import, row, start, count, codes);
        }
        for (size_t group = 0; group < groups; group++) {
            double scale = dtype_load(from->scale_type, from->scales, group * n + row);
            int zero =
                (nibble_at(from->zeros, group * n + place) + (from->layout == KTUNE_GPTQ)) & 15;
            void *scales = import->packed + import->layout.value_bytes;
            dtype_store(KTUNE_F32, scales, row * groups + group, scale);
            dtype_store(KTUNE_F32, scales, (n + row) * groups + group, -zero * scale);
        }
    }
}
