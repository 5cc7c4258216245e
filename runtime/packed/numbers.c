/* Quantizes and dequantizes. Every scale is found and checked before the first byte is written. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/common/cpu/product/micro_kernels.h"
#include "runtime/objects.h"
#include "runtime/packed/layout.h"

typedef struct quantizer {
    const packed_layout *layout;
    ktune_dtype type; /* of the numbers */
    const char *numbers;
    float *scales;    /* row-major, as their type holds them */
    double threshold; /* up to which a ternary number is 0 */
} quantizer;

static const micro_kernels *converters(void)
{
    return micro_kernels_for(ISA_PORTABLE, KTUNE_F32);
}

static void load_numbers(const quantizer *work, size_t first, size_t count, float *out_numbers)
{
    matrix row = row_major(work->numbers + first * size_of(work->type), work->type, 1, count, 0);
    converters()->copy(out_numbers, 0, &row);
}

/* ---- Scales ---- */

static ktune_status refuse_number(size_t index, float number)
{
    return fail(KTUNE_INVALID, "numbers[%zu] is %g; only finite numbers can be quantized", index,
                number);
}

static ktune_status set_scale(quantizer *work, size_t block, double scale, bool round_upwards)
{
    ktune_dtype type = work->layout->scale_type;
    uint32_t stored = 0;
    dtype_store(type, &stored, 0, scale);
    if (round_upwards && dtype_load(type, &stored, 0) < scale)
        stored++;
    work->scales[block] = (float)dtype_load(type, &stored, 0);
    if (isinf(work->scales[block]))
        return fail(KTUNE_INVALID, "block %zu needs a scale of %g, which %s can't hold", block,
                    scale, dtypes[type].name);
    return KTUNE_OK;
}

static ktune_status scale_by_peaks(quantizer *work)
{
    float numbers[RUN_LENGTH], *peaks = work->scales;
    for (packed_run run = {0}; packed_next_run(work->layout, &run);) {
        load_numbers(work, run.first, run.count, numbers);
        for (size_t i = 0; i < run.count; i++) {
            if (fabsf(numbers[i]) <= peaks[run.blocks[i]])
                continue;
            if (!isfinite(numbers[i]))
                return refuse_number(run.first + i, numbers[i]);
            peaks[run.blocks[i]] = fabsf(numbers[i]);
        }
    }
    const dtype_traits *type = &dtypes[work->layout->dtype];
    for (size_t block = 0; block < work->layout->scale_count; block++)
        TRY(set_scale(work, block, 2.0 * peaks[block] / (type->greatest - type->least), true));
    return KTUNE_OK;
}

/* Of the magnitudes above a threshold. If there are none, *mean stays as it is. */
static ktune_status find_mean(const quantizer *work, double threshold, double *mean)
{
    float numbers[RUN_LENGTH];
    double sum = 0;
    size_t taken = 0, total = work->layout->value_count;
    for (size_t first = 0; first < total; first += RUN_LENGTH) {
        size_t count = min_u64(RUN_LENGTH, total - first);
        load_numbers(work, first, count, numbers);
        for (size_t i = 0; i < count; i++) {
            if (!isfinite(numbers[i]))
                return refuse_number(first + i, numbers[i]);
            bool is_above = fabsf(numbers[i]) > threshold;
            sum += fabsf(numbers[i]) * is_above;
            taken += is_above;
        }
    }
    if (taken > 0)
        *mean = sum / (double)taken;
    return KTUNE_OK;
}

static ktune_status scale_by_mean(quantizer *work)
{
    double mean = 0;
    TRY(find_mean(work, -1, &mean));
    if (work->layout->dtype == KTUNE_TERNARY) {
        work->threshold = 0.7 * mean;
        mean = 1;
        TRY(find_mean(work, work->threshold, &mean));
    }
    return set_scale(work, 0, mean, false);
}

/* ---- Codes ---- */

typedef union double_bits {
    double value;
    uint64_t bits;
} double_bits;

/* In a sum with a far larger number, the hardware rounds to a whole number of steps, and leaves
 * that number in the lowest bits. */
static uint8_t count_steps(double number, int step_exponent)
{
    double_bits large = {.bits = (uint64_t)(1023 + 52 + step_exponent) << 52 | UINT64_C(1) << 51};
    return (uint8_t)(double_bits){large.value + number}.bits;
}

/* The hidden bit, and a carry from rounding, both add to the exponent's field. */
static uint8_t float_code(double number, int exponent_bits, int fraction_bits)
{
    int least = 2 - (1 << (exponent_bits - 1));
    int exponent = (int)((double_bits){fabs(number)}.bits >> 52) - 1023;
    if (exponent < least)
        exponent = least;
    int magnitude =
        ((exponent - least) << fraction_bits) + count_steps(fabs(number), exponent - fraction_bits);
    return (signbit(number) != 0) << (exponent_bits + fraction_bits) | magnitude;
}

static uint8_t nearest_code(const dtype_traits *type, double number)
{
    return type->coding == CODING_FLOAT ? float_code(number, (int)type->exponent_bits,
                                                     (int)(type->width - 1 - type->exponent_bits))
                                        : count_steps(number, 0);
}

/* A quotient of floats that is taken in double is a tie only if the exact one is. */
static void choose_codes(const quantizer *work, const packed_run *run, const float *numbers,
                         uint8_t *restrict out_codes)
{
    const dtype_traits *type = &dtypes[work->layout->dtype];
    for (size_t i = 0; i < run->count; i++) {
        double number = numbers[i], scale = work->scales[run->blocks[i]];
        if (type->coding == CODING_BINARY) {
            out_codes[i] = number >= 0;
        } else if (type->coding == CODING_TERNARY) {
            out_codes[i] = 1 + (number > work->threshold) - (number < -work->threshold);
        } else {
            /* No scale is so small that a quotient rounds to less than the range's low end. */
            double quotient = scale > 0 ? number / scale : 0;
            out_codes[i] =
                nearest_code(type, quotient < type->greatest ? quotient : type->greatest);
        }
    }
}

static void write_packed(const quantizer *work, uint8_t *packed)
{
    float numbers[RUN_LENGTH];
    uint8_t codes[RUN_LENGTH];
    memset(packed, 0, work->layout->value_bytes);
    for (packed_run run = {0}; packed_next_run(work->layout, &run);) {
        load_numbers(work, run.first, run.count, numbers);
        choose_codes(work, &run, numbers, codes);
        packed_write_codes(work->layout, &run, codes, packed);
    }
    packed_write_scales(work->layout, work->scales, packed);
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

ktune_status ktune_quantize(const ktune_packed_format *format, ktune_dtype type,
                            const void *numbers, size_t count, void *out_packed, size_t bytes)
{
    REQUIRE(format);
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    TRY(check_call(&layout, type, numbers, count, out_packed, bytes));
    if (layout.scale_count == 0)
        return KTUNE_OK;
    quantizer work = {&layout, type, numbers, calloc(layout.scale_count, sizeof(float))};
    if (!work.scales)
        return out_of_memory();
    ktune_status status = is_bitnet(layout.dtype) ? scale_by_mean(&work) : scale_by_peaks(&work);
    if (status == KTUNE_OK)
        write_packed(&work, out_packed);
    free(work.scales);
    return status;
}

static void read_packed(const packed_layout *layout, const uint8_t *packed, const float *scales,
                        output to)
{
    float values[UINT8_MAX + 1], numbers[RUN_LENGTH];
    uint8_t codes[RUN_LENGTH];
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        values[byte] = (float)dtype_decode(layout->dtype, byte);
    for (packed_run run = {0}; packed_next_run(layout, &run);) {
        packed_read_codes(layout, &run, packed, codes);
        for (size_t i = 0; i < run.count; i++)
            numbers[i] = values[codes[i]] * scales[run.blocks[i]];
        output place = output_at(to, 0, run.first);
        matrix row = row_major(numbers, KTUNE_F32, 1, run.count, 0);
        converters()->finish(&place, &row);
    }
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
    float *scales = malloc(layout.scale_count * sizeof *scales);
    if (!scales)
        return out_of_memory();
    packed_read_scales(&layout, packed, scales);
    read_packed(&layout, packed, scales, (output){out_numbers, .type = type, .alpha = 1});
    free(scales);
    return KTUNE_OK;
}
