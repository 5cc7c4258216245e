#include "runtime/packed/layout.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "kernels/common/cpu/product/micro_kernels.h"
#include "runtime/objects.h"
#include "runtime/packed/processor.h"

/* Keeps every count of bits within a size_t, whatever padding the lines need. */
static const size_t most_elements = SIZE_MAX >> 8;

static ktune_status check_types(const ktune_packed_format *format)
{
    ktune_dtype type = format->dtype, scale = format->scale_type;
    if ((size_t)type >= DTYPE_END || !dtype_is_packed(type))
        return fail(KTUNE_INVALID, "the format's dtype is %d; it must be a packed type", type);
    if (scale != KTUNE_F32 && scale != KTUNE_F16 && scale != KTUNE_BF16)
        return fail(KTUNE_INVALID, "the format's scale_type is %d; it must be f32, f16 or bf16",
                    scale);
    if ((size_t)format->store > KTUNE_STORE_BYTES)
        return fail(KTUNE_INVALID, "the format's store is %d; it must be a ktune_store",
                    format->store);
    if (is_bitnet(type) && format->store)
        return fail(KTUNE_INVALID, "the format's store is %d; %s is packed flat, so leave it 0",
                    format->store, dtypes[type].name);
    return KTUNE_OK;
}

static ktune_status check_axes(const ktune_packed_format *format)
{
    if (format->rank > KTUNE_MAX_RANK)
        return fail(KTUNE_INVALID, "the format's rank is %zu; the most is %d", format->rank,
                    KTUNE_MAX_RANK);
    if (format->axis > 0 && format->axis >= format->rank)
        return fail(KTUNE_INVALID, "the format's axis is %zu; it must be less than the rank, %zu",
                    format->axis, format->rank);
    size_t elements = 1;
    for (size_t axis = 0; axis < format->rank; axis++) {
        int64_t size = format->sizes[axis], block = format->block[axis];
        if (size < 0 || block < 0)
            return fail(KTUNE_INVALID, "the format's %s[%zu] is %" PRId64 "; it must be 0 or more",
                        size < 0 ? "sizes" : "block", axis, size < 0 ? size : block);
        if (block && is_bitnet(format->dtype))
            return fail(KTUNE_INVALID,
                        "the format's block[%zu] is %" PRId64 "; %s has one scale, so leave it 0",
                        axis, block, dtypes[format->dtype].name);
        if (__builtin_mul_overflow(elements, max_u64(size, 1), &elements) ||
            elements > most_elements)
            return fail(KTUNE_INVALID, "the format's sizes multiply to more than %zu",
                        most_elements);
    }
    return KTUNE_OK;
}

static ktune_status check_sub_blocks(const ktune_packed_format *format)
{
    int64_t sub = format->sub_block, block = format->block[1];
    if (!sub)
        return KTUNE_OK;
    if (sub < 16 || sub > 256 || sub & (sub - 1) || !dtype_has_offsets(format->dtype))
        return fail(KTUNE_INVALID,
                    "the format's sub_block is %" PRId64
                    "; it must be a power of two from 16 to 256, in a type with offsets",
                    sub);
    if (format->rank != 2 || format->axis || format->store || format->block[0] != 1 || !block ||
        block % sub || format->sizes[1] % block)
        return fail(KTUNE_INVALID,
                    "a format with sub-blocks must be a matrix in the default store and axis, "
                    "whose rows are whole blocks, and whose blocks are whole sub-blocks");
    return KTUNE_OK;
}

ktune_status packed_check_plain(const packed_layout *layout)
{
    return layout->sub_blocks
               ? fail(KTUNE_UNSUPPORTED, "this call makes no sub-blocks; ktune_import_weights does")
               : KTUNE_OK;
}

/* Lays sizes out row-major, with one axis swapped with the last and padded. Returns the total. */
static size_t find_steps(size_t rank, const size_t *sizes, size_t swapped, size_t unit,
                         size_t *out_steps)
{
    size_t total = 1, last = rank - 1;
    for (size_t place = rank; place-- > 0;) {
        size_t axis = place == last ? swapped : place == swapped ? last : place;
        out_steps[axis] = total;
        total *= place == last ? round_up(sizes[axis], unit) : sizes[axis];
    }
    return total;
}

static packed_layout lay_out(const ktune_packed_format *format)
{
    bool in_bytes = format->store == KTUNE_STORE_BYTES;
    packed_layout layout = {.dtype = format->dtype,
                            .scale_type = format->scale_type,
                            .rank = max_u64(format->rank, 1),
                            .slot_bits = in_bytes ? 8 : dtypes[format->dtype].width,
                            .value_count = 1};
    for (size_t axis = 0; axis < layout.rank; axis++) {
        size_t size = format->rank ? format->sizes[axis] : 1;
        size_t block = format->rank ? format->block[axis] : 0;
        if (axis == 1 && format->sub_block) {
            layout.sub_blocks = block / (size_t)format->sub_block;
            block = (size_t)format->sub_block;
        }
        layout.sizes[axis] = size;
        layout.block[axis] = block ? block : max_u64(size, 1);
        layout.grid[axis] = block ? divide_up(size, block) : 1;
        layout.value_count *= size;
    }
    size_t word_bits = format->store == KTUNE_STORE_WORDS ? 32 : 8;
    size_t word_slots = is_bitnet(format->dtype) ? 1 : word_bits / layout.slot_bits;
    size_t swapped = layout.rank - 1 - (in_bytes ? 0 : format->axis);
    size_t slots = find_steps(layout.rank, layout.sizes, swapped, word_slots, layout.slot_steps);
    layout.block_count = find_steps(layout.rank, layout.grid, swapped, 1, layout.scale_steps);
    layout.scale_count = layout.block_count << dtype_has_offsets(format->dtype);
    layout.code_bytes = divide_up(slots * layout.slot_bits, 8);
    layout.value_bytes = layout.code_bytes + (layout.sub_blocks ? layout.scale_count : 0);
    layout.bytes = layout.value_bytes + layout.scale_count / max_u64(layout.sub_blocks, 1) *
                                            dtypes[layout.scale_type].size;
    return layout;
}

ktune_status packed_layout_of(const ktune_packed_format *format, packed_layout *out_layout)
{
    ktune_packed_format ours;
    TRY(read_sized("ktune_packed_format", format,
                   offsetof(ktune_packed_format, block) + sizeof ours.block, &ours, sizeof ours));
    if (!ours.scale_type)
        ours.scale_type = KTUNE_F32;
    TRY(check_types(&ours));
    TRY(check_axes(&ours));
    TRY(check_sub_blocks(&ours));
    *out_layout = lay_out(&ours);
    return KTUNE_OK;
}

ktune_status packed_check_array(const char *units, const void *array, size_t length,
                                size_t expected)
{
    if (length != expected)
        return fail(KTUNE_INVALID, "%zu %s were given, but the format takes %zu", length, units,
                    expected);
    if (length && !array)
        return fail(KTUNE_INVALID, "the array of %zu %s is NULL", length, units);
    return KTUNE_OK;
}

size_t packed_run_count(const packed_layout *layout)
{
    size_t columns = layout->sizes[layout->rank - 1];
    return columns ? layout->value_count / columns * divide_up(columns, RUN_LENGTH) : 0;
}

size_t packed_run_group(const packed_layout *layout)
{
    size_t last = layout->rank - 1, within_bytes = 0;
    for (size_t axis = 0; axis < layout->rank; axis++)
        within_bytes += layout->sizes[axis] > 1 && layout->slot_steps[axis] * layout->slot_bits % 8;
    bool downwards = layout->slot_steps[last] > 1;
    if (within_bytes > 1 || (downwards && layout->slot_steps[last] * layout->slot_bits % 8))
        return packed_run_count(layout);
    return downwards || layout->sizes[last] == 1 ? layout->value_count / layout->sizes[last] : 1;
}

/* Where the innermost axis is swapped away, each element of a run has a line of its own. The runs
 * then go down the rows first, and so stay on the same lines. */
bool packed_next_run(const packed_layout *layout, packed_run *run)
{
    if (run->visited == packed_run_count(layout))
        return false;
    size_t last = layout->rank - 1, columns = layout->sizes[last];
    size_t rows = layout->value_count / columns, runs_in_row = divide_up(columns, RUN_LENGTH);
    size_t number = run->visited++;
    bool downwards = layout->slot_steps[last] > 1;
    size_t row = downwards ? number % rows : number / runs_in_row;
    size_t column = (downwards ? number / rows : number % runs_in_row) * RUN_LENGTH;

    run->first = row * columns + column;
    run->count = min_u64(RUN_LENGTH, columns - column);
    size_t slot = 0, block = 0;
    for (size_t axis = layout->rank, rest = run->first, block_step = 1; axis-- > 0;) {
        size_t index = rest % layout->sizes[axis];
        slot += index * layout->slot_steps[axis];
        block += index / layout->block[axis] * block_step;
        block_step *= layout->grid[axis];
        rest /= layout->sizes[axis];
    }
    run->bit = slot * layout->slot_bits;
    run->bit_step = layout->slot_steps[last] * layout->slot_bits;
    run->block = block;
    run->block_width = layout->block[last];
    run->in_block = run->block_width - column % run->block_width;
    return true;
}

/* In each field of `side` bits, the lowest `bits`. */
static inline uint64_t low_bits(size_t bits, size_t side)
{
    return (UINT64_MAX >> (64 - bits)) * (UINT64_MAX / (UINT64_MAX >> (64 - side)));
}

/* Eight codes at a time, in a word. Each round joins neighbouring fields, or parts them. */
static inline void pack_eights(size_t bits, const uint8_t *codes, size_t count, uint8_t *out_packed)
{
    for (size_t i = 0; i < count; i += 8, out_packed += bits) {
        uint64_t word;
        memcpy(&word, codes + i, sizeof word);
        word = le64toh(word) & low_bits(bits, 8);
        for (size_t joined = 1; joined < 8; joined *= 2)
            word = (word | word >> joined * (8 - bits)) & low_bits(2 * joined * bits, 16 * joined);
        word = htole64(word);
        memcpy(out_packed, &word, bits);
    }
}

static inline void unpack_eights(size_t bits, const uint8_t *packed, size_t count,
                                 uint8_t *out_codes)
{
    for (size_t i = 0; i < count; i += 8, packed += bits) {
        uint64_t word = 0;
        memcpy(&word, packed, bits);
        word = le64toh(word);
        for (size_t joined = 4; joined > 0; joined /= 2)
            word = (word | word << joined * (8 - bits)) & low_bits(joined * bits, 8 * joined);
        word = htole64(word);
        memcpy(out_codes + i, &word, sizeof word);
    }
}

#define FOR_BITS(bits, function, ...)         \
    ((bits) == 1   ? function(1, __VA_ARGS__) \
     : (bits) == 2 ? function(2, __VA_ARGS__) \
     : (bits) == 4 ? function(4, __VA_ARGS__) \
                   : function(8, __VA_ARGS__))

/* The codes at the start of a run that fill whole bytes of their own. */
static size_t count_in_eights(const packed_layout *layout, const packed_run *run)
{
    return run->bit_step == layout->slot_bits && run->bit % 8 == 0 ? run->count / 8 * 8 : 0;
}

void packed_write_codes(const packed_layout *layout, const packed_run *run, const uint8_t *codes,
                        uint8_t *restrict packed)
{
    uint32_t mask = (1U << layout->slot_bits) - 1;
    size_t done = count_in_eights(layout, run);
    FOR_BITS(layout->slot_bits, pack_eights, codes, done, packed + run->bit / 8);
    for (size_t i = done, bit = run->bit + done * run->bit_step; i < run->count;
         i++, bit += run->bit_step)
        packed[bit / 8] |= (codes[i] & mask) << bit % 8;
}

void packed_read_codes(const packed_layout *layout, const packed_run *run, const uint8_t *packed,
                       uint8_t *restrict out_codes)
{
    uint8_t mask = (1U << dtypes[layout->dtype].width) - 1,
            sign = is_integer_code(layout->dtype) ? mask / 2 + 1 : 0;
    size_t done = count_in_eights(layout, run), count = run->count;
    FOR_BITS(layout->slot_bits, unpack_eights, packed + run->bit / 8, done, out_codes);
    for (size_t i = done, bit = run->bit + done * run->bit_step; i < count;
         i++, bit += run->bit_step)
        out_codes[i] = packed[bit / 8] >> bit % 8;
    for (size_t i = 0; i < count; i++)
        out_codes[i] = ((out_codes[i] & mask) ^ sign) - sign;
}

static size_t place_of_scale(const packed_layout *layout, size_t block)
{
    size_t place = block / layout->block_count * layout->block_count;
    for (size_t axis = layout->rank; axis-- > 0; block /= layout->grid[axis])
        place += block % layout->grid[axis] * layout->scale_steps[axis];
    return place;
}

/* The scales at the end of the grid that lie side by side in both orders. */
static size_t scales_in_order(const packed_layout *layout)
{
    size_t count = 1;
    for (size_t axis = layout->rank;
         axis-- > 0 && (layout->scale_steps[axis] == count || layout->grid[axis] == 1);)
        count *= layout->grid[axis];
    return count;
}

void packed_write_scales(const packed_layout *layout, const float *scales, uint8_t *packed)
{
    for (size_t block = 0, count = scales_in_order(layout); block < layout->scale_count;
         block += count) {
        output all = {(char *)packed + layout->value_bytes, .type = layout->scale_type, .alpha = 1};
        output to = output_after(all, place_of_scale(layout, block));
        matrix from = row_major(scales + block, KTUNE_F32, 1, count, 0);
        micro_kernels_for(widest_isa(), KTUNE_F32)->finish(&to, &from);
    }
}

void packed_read_scales(const packed_layout *layout, const uint8_t *packed, float *out_scales)
{
    if (layout->sub_blocks) {
        for (size_t i = 0; i < layout->scale_count; i += layout->sub_blocks) {
            float scale = (float)dtype_load(layout->scale_type, packed + layout->value_bytes,
                                            i / layout->sub_blocks);
            for (size_t sub = i; sub < i + layout->sub_blocks; sub++)
                out_scales[sub] = scale * (float)(int8_t)packed[layout->code_bytes + sub];
        }
        return;
    }
    for (size_t block = 0, count = scales_in_order(layout); block < layout->scale_count;
         block += count) {
        matrix all =
            row_major(packed + layout->value_bytes, layout->scale_type, 1, layout->scale_count, 0);
        copy_reals(micro_kernels_for(widest_isa(), KTUNE_F32), out_scales + block, 0,
                   columns_of(all, place_of_scale(layout, block), count));
    }
}
