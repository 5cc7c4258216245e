/* Quantizes and dequantizes. Every scale is found and checked before the first byte is written. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/cpu/product/micro_kernels.h"
#include "runtime/objects.h"
#include "runtime/packed/layout.h"
#include "runtime/packed/loops.h"
#include "runtime/packed/processor.h"

SIMD_TABLE(quantizer_loops, quantizers);

typedef struct quantizer {
    const packed_layout *layout;
    const micro_kernels *converters;
    const quantizer_loops *loops, *quick_loops; /* in f64, and in f32 */
    ktune_dtype type;                           /* of the numbers */
    char *numbers;
    uint8_t *packed;
    float *scales;           /* row-major, as their type holds them; and then any offsets */
    _Atomic uint32_t *peaks; /* the bits of each block's greatest magnitude; with offsets, above 0
                                and then below */
    double threshold;        /* up to which a ternary number is 0 */
    bool has_flat_blocks;    /* each within one row */
} quantizer;

/* Gives them in `room`, unless they can be read where they lie and need not be changed. */
static const float *load_numbers(const quantizer *work, size_t first, size_t count, float *room)
{
    matrix row = row_major(work->numbers + first * size_of(work->type), work->type, 1, count, 0);
    if (work->type == KTUNE_F32 && count % GROUP_LENGTH == 0 &&
        !dtype_has_offsets(work->layout->dtype))
        return (const float *)row.data;
    work->converters->copy(room, 0, &row);
    for (size_t i = count; i % GROUP_LENGTH != 0; i++)
        room[i] = 0;
    return room;
}

/* Gives each element of a run its block's scale. It may write a group too many. */
static void spread_scales(const float *scales, const packed_run *run, float *out_scales)
{
    const float *scale = scales + run->block;
    if (run->block_width == 1)
        memcpy(out_scales, scale, run->count * sizeof *scale);
    for (size_t i = 0, end = run->in_block; i < run->count && run->block_width > 1;
         i = end, end += run->block_width) {
        float group[GROUP_LENGTH];
        for (size_t lane = 0; lane < GROUP_LENGTH; lane++)
            group[lane] = *scale;
        for (scale++; i < min_u64(end, run->count); i += GROUP_LENGTH)
            memcpy(out_scales + i, group, sizeof group);
    }
}

/* ---- Scales ---- */

/* Names the first number that is not finite. */
static ktune_status refuse_numbers(const quantizer *work)
{
    size_t index = 0;
    while (index + 1 < work->layout->value_count &&
           isfinite(dtype_load(work->type, work->numbers, index)))
        index++;
    return fail(KTUNE_INVALID, "numbers[%zu] is %g; only finite numbers can be quantized", index,
                dtype_load(work->type, work->numbers, index));
}

static ktune_status refuse_scale(const quantizer *work, size_t block, double scale)
{
    return fail(KTUNE_INVALID, "block %zu needs a scale of %g, which %s can't hold", block, scale,
                dtypes[work->layout->scale_type].name);
}

/* A block that lies within one run is no other thread's. */
static void raise_peaks(const quantizer *work, const packed_run *run, const float *numbers,
                        _Atomic uint32_t *peaks)
{
    uint32_t found[RUN_LENGTH];
    work->loops->find_peaks(numbers, run->count, run->in_block, run->block_width, found);
    for (size_t i = 0, end = run->in_block; end < run->count + run->block_width;
         i++, end += run->block_width) {
        if (work->has_flat_blocks && end >= run->block_width && end <= run->count) {
            atomic_store_explicit(&peaks[i], found[i], memory_order_relaxed);
            continue;
        }
        for (uint32_t known = peaks[i];
             known < found[i] && !atomic_compare_exchange_weak(&peaks[i], &known, found[i]);) {
        }
    }
}

static void find_peaks(void *data, size_t first, size_t end)
{
    const quantizer *work = data;
    float numbers[RUN_LENGTH] = {0}, below[RUN_LENGTH];
    for (packed_run run = {.visited = first};
         run.visited < end && packed_next_run(work->layout, &run);) {
        const float *loaded = load_numbers(work, run.first, run.count, numbers);
        if (dtype_has_offsets(work->layout->dtype)) {
            for (size_t i = 0; i < RUN_LENGTH; i++) {
                below[i] = numbers[i] < 0 ? numbers[i] : 0;
                numbers[i] = numbers[i] < 0 ? 0 : numbers[i];
            }
            raise_peaks(work, &run, below, work->peaks + work->layout->block_count + run.block);
        }
        raise_peaks(work, &run, loaded, work->peaks + run.block);
    }
}

/* Past the scales it gives the offsets' magnitudes, which must be set first. */
static double needed_scale(const quantizer *work, size_t block)
{
    const dtype_traits *type = &dtypes[work->layout->dtype];
    union {
        uint32_t bits;
        float value;
    } peak = {work->peaks[block]};
    size_t blocks = work->layout->block_count;
    if (dtype_has_offsets(work->layout->dtype))
        return block < blocks ? ((double)peak.value + work->scales[blocks + block]) / type->greatest
                              : peak.value;
    return 2.0 * peak.value / (type->greatest - type->least);
}

/* Rounds upwards: to nearest, and then by one more step where that fell short. */
static void set_scales(void *data, size_t first, size_t end)
{
    const quantizer *work = data;
    ktune_dtype type = work->layout->scale_type;
    for (size_t count; first < end; first += count) {
        double needed[RUN_LENGTH];
        union {
            uint32_t wide[RUN_LENGTH];
            uint16_t narrow[RUN_LENGTH];
        } stored;
        float *scales = work->scales + first;
        count = min_u64(RUN_LENGTH, end - first);
        for (size_t i = 0; i < count; i++)
            scales[i] = (float)(needed[i] = needed_scale(work, first + i));
        matrix nearest = row_major(scales, KTUNE_F32, 1, count, 0),
               held = row_major(&stored, type, 1, count, 0);
        work->converters->finish(&(output){(char *)&stored, .type = type, .alpha = 1}, &nearest);
        work->converters->copy(scales, 0, &held);
        for (size_t i = 0; i < count; i++) {
            if (type == KTUNE_F32)
                stored.wide[i] += scales[i] < needed[i];
            else
                stored.narrow[i] += scales[i] < needed[i];
        }
        work->converters->copy(scales, 0, &held);
    }
}

static void set_offsets(void *data, size_t first, size_t end)
{
    size_t blocks = ((const quantizer *)data)->layout->block_count;
    set_scales(data, blocks + first, blocks + end);
}

static ktune_status scale_by_peaks(quantizer *work, helpers helpers)
{
    size_t blocks = work->layout->block_count, count = work->layout->scale_count, block = 0;
    work->has_flat_blocks = true;
    for (size_t axis = 0; axis + 1 < work->layout->rank; axis++)
        work->has_flat_blocks &= work->layout->block[axis] == 1;
    helpers_run(helpers, find_peaks, work, packed_run_count(work->layout), 1);
    if (count > blocks)
        helpers_run(helpers, set_offsets, work, blocks, 1);
    helpers_run(helpers, set_scales, work, blocks, 1);
    while (block < blocks && isfinite(work->scales[block]))
        block++;
    for (size_t later = block; later < count && block < blocks; later++)
        if (work->peaks[later] >= 0x7F800000)
            return refuse_numbers(work);
    if (block < blocks)
        return refuse_scale(work, block, needed_scale(work, block));
    for (size_t offset = blocks; offset < count; offset++)
        work->scales[offset] = 0 - work->scales[offset];
    return KTUNE_OK;
}

enum { PARTS = 64 };

/* Each part of the numbers has a sum of its own, so the total does not depend on the threads. */
typedef struct summing {
    const quantizer *work;
    double threshold;
    magnitudes parts[PARTS];
} summing;

static void sum_parts(void *data, size_t part, size_t end)
{
    summing *all = data;
    size_t total = all->work->layout->value_count,
           length = round_up(divide_up(total, PARTS), RUN_LENGTH);
    for (size_t first = part * length; first < min_u64(end * length, total); first += RUN_LENGTH) {
        float numbers[RUN_LENGTH];
        size_t count = min_u64(RUN_LENGTH, total - first);
        all->work->loops->add_magnitudes(&all->parts[first / length],
                                         load_numbers(all->work, first, count, numbers), count,
                                         all->threshold);
    }
}

/* Of the magnitudes above a threshold, which is 0 or more. */
static double sum_magnitudes(const quantizer *work, helpers helpers, double threshold,
                             size_t *out_count)
{
    summing all = {work, threshold};
    double sum = 0;
    helpers_run(helpers, sum_parts, &all, PARTS, 1);
    *out_count = 0;
    for (const magnitudes *part = all.parts; part < all.parts + PARTS; part++) {
        for (size_t i = 0; i < GROUP_LENGTH; i++)
            sum += part->sums[i];
        *out_count += part->count;
    }
    return sum;
}

static ktune_status scale_by_mean(quantizer *work, helpers helpers)
{
    size_t count;
    double mean =
        sum_magnitudes(work, helpers, 0, &count) / (double)max_u64(work->layout->value_count, 1);
    if (!isfinite(mean))
        return refuse_numbers(work);
    if (work->layout->dtype == KTUNE_TERNARY) {
        work->threshold = 0.7 * mean;
        mean = sum_magnitudes(work, helpers, work->threshold, &count);
        mean = count > 0 ? mean / (double)count : 1;
    }
    uint32_t stored;
    dtype_store(work->layout->scale_type, &stored, 0, mean);
    *work->scales = (float)dtype_load(work->layout->scale_type, &stored, 0);
    return isinf(*work->scales) ? refuse_scale(work, 0, mean) : KTUNE_OK;
}

/* ---- Codes ---- */

static void write_codes(void *data, size_t first, size_t end)
{
    const quantizer *work = data;
    float numbers[RUN_LENGTH], scales[RUN_LENGTH + GROUP_LENGTH] = {0};
    uint8_t codes[RUN_LENGTH];
    for (packed_run run = {.visited = first};
         run.visited < end && packed_next_run(work->layout, &run);) {
        const float *loaded = load_numbers(work, run.first, run.count, numbers);
        if (dtype_has_offsets(work->layout->dtype)) {
            spread_scales(work->scales + work->layout->block_count, &run, scales);
            for (size_t i = 0; i < run.count; i++)
                numbers[i] -= scales[i];
        }
        spread_scales(work->scales, &run, scales);
        const dtype_traits *type = &dtypes[work->layout->dtype];
        if (!work->quick_loops->choose_codes(type, loaded, scales, run.count, 0, codes))
            work->loops->choose_codes(type, loaded, scales, run.count, work->threshold, codes);
        packed_write_codes(work->layout, &run, codes, work->packed);
    }
}

static void read_codes(void *data, size_t first, size_t end)
{
    const quantizer *work = data;
    float values[UINT8_MAX + 1], numbers[RUN_LENGTH + GROUP_LENGTH],
        offsets[RUN_LENGTH + GROUP_LENGTH];
    uint8_t codes[RUN_LENGTH];
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        values[byte] = (float)dtype_decode(work->layout->dtype, byte);
    for (packed_run run = {.visited = first};
         run.visited < end && packed_next_run(work->layout, &run);) {
        packed_read_codes(work->layout, &run, work->packed, codes);
        spread_scales(work->scales, &run, numbers);
        for (size_t i = 0; i < run.count; i++)
            numbers[i] *= values[codes[i]];
        if (dtype_has_offsets(work->layout->dtype)) {
            spread_scales(work->scales + work->layout->block_count, &run, offsets);
            for (size_t i = 0; i < run.count; i++)
                numbers[i] += offsets[i];
        }
        output place =
            output_after((output){work->numbers, .type = work->type, .alpha = 1}, run.first);
        matrix row = row_major(numbers, KTUNE_F32, 1, run.count, 0);
        work->converters->finish(&place, &row);
    }
}

/* ---- The calls ---- */

static ktune_status check_call(const packed_layout *layout, ktune_dtype type, const void *numbers,
                               size_t count, const void *packed, size_t bytes)
{
    if (type != KTUNE_F32 && type != KTUNE_F16 && type != KTUNE_BF16)
        return fail(KTUNE_INVALID, "the numbers' type is %d; it must be f32, f16 or bf16", type);
    TRY(packed_check_array("numbers", numbers, count, layout->value_count));
    return packed_check_array("bytes", packed, bytes, layout->bytes);
}

static quantizer quantizer_of(const packed_layout *layout, ktune_dtype type, const void *numbers,
                              const void *packed)
{
    return (quantizer){layout,
                       micro_kernels_for(widest_isa(), KTUNE_F32),
                       quantizers[widest_isa()][true],
                       quantizers[widest_isa()][false],
                       type,
                       (char *)numbers,
                       (uint8_t *)packed,
                       malloc(layout->scale_count * sizeof(float))};
}

static ktune_status quantize(quantizer *work, helpers helpers)
{
    const packed_layout *layout = work->layout;
    TRY(is_bitnet(layout->dtype) ? scale_by_mean(work, helpers) : scale_by_peaks(work, helpers));
    memset(work->packed, 0, layout->value_bytes);
    if (layout->value_count > 0)
        helpers_run(helpers, write_codes, work, packed_run_count(layout), packed_run_group(layout));
    packed_write_scales(layout, work->scales, work->packed);
    return KTUNE_OK;
}

ktune_status ktune_quantize(const ktune_packed_format *format, ktune_dtype type,
                            const void *numbers, size_t count, void *out_packed, size_t bytes)
{
    REQUIRE(format);
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    TRY(packed_check_plain(&layout));
    TRY(check_call(&layout, type, numbers, count, out_packed, bytes));
    if (layout.scale_count == 0)
        return KTUNE_OK;
    quantizer work = quantizer_of(&layout, type, numbers, out_packed);
    work.peaks = calloc(layout.scale_count, sizeof *work.peaks);
    helpers helpers = helpers_start(count);
    ktune_status status = work.scales && work.peaks ? quantize(&work, helpers) : out_of_memory();
    helpers_stop(helpers);
    free((void *)work.peaks);
    free(work.scales);
    return status;
}

ktune_status ktune_dequantize(const ktune_packed_format *format, const void *packed, size_t bytes,
                              ktune_dtype type, void *out_numbers, size_t count)
{
    REQUIRE(format);
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    TRY(check_call(&layout, type, out_numbers, count, packed, bytes));
    if (count == 0)
        return KTUNE_OK;
    quantizer work = quantizer_of(&layout, type, out_numbers, packed);
    if (!work.scales)
        return out_of_memory();
    packed_read_scales(&layout, packed, work.scales);
    helpers helpers = helpers_start(count);
    helpers_run(helpers, read_codes, &work, packed_run_count(&layout), 1);
    helpers_stop(helpers);
    free(work.scales);
    return KTUNE_OK;
}
