/* Packed tensors on the host: known bytes, seeded round trips, and what is refused. */
#include <math.h>

#include "backends/dtype.h"
#include "tests/unit/bench.h"

#define FORMAT(...) ((ktune_packed_format){.size = sizeof(ktune_packed_format), __VA_ARGS__})

enum { MOST = 2048, UNTOUCHED = 0xA5 };

static const float one = 1;

static ktune_packed_info info_of(const ktune_packed_format *format)
{
    ktune_packed_info info = {.size = sizeof info};
    OK(ktune_packed_describe(format, &info));
    return info;
}

/* ---- Known answers ---- */

/* Packs with a scale of 1, and unpacks again. */
static void expect_values(ktune_packed_format format, const void *codes, const void *values,
                          size_t value_bytes)
{
    ktune_packed_info info = info_of(&format);
    uint8_t packed[64], unpacked[64];
    float scale;
    assert_int_equal(info.value_bytes, value_bytes);
    OK(ktune_pack(&format, codes, info.value_count, &one, 1, packed, value_bytes + sizeof one));
    assert_memory_equal(packed, values, value_bytes);
    assert_memory_equal(packed + value_bytes, &one, sizeof one);
    OK(ktune_unpack(&format, packed, info.bytes, unpacked, info.value_count, &scale, 1));
    assert_memory_equal(unpacked, codes, info.value_count);
    assert_true(scale == 1);
}

static void test_codes_pack_to_the_known_bytes(void **state)
{
    (void)state;
    const int8_t rows[] = {0, 1, 2, 3, 4, 5, 6, 7, -1, -1, -1, -1, -1, -1, -1, -1};
    const int8_t columns[] = {0, -1, 1, -1, 2, -1, 3, -1, 4, -1, 5, -1, 6, -1, 7, -1};
    const uint32_t nibbles[] = {0x76543210, 0xFFFFFFFF};
    expect_values(FORMAT(KTUNE_Q4S, .rank = 2, .sizes = {2, 8}), rows, nibbles, 8);
    expect_values(FORMAT(KTUNE_Q4S, .axis = 1, .rank = 2, .sizes = {8, 2}), columns, nibbles, 8);
    expect_values(
        FORMAT(KTUNE_Q4S, .store = KTUNE_STORE_BYTES, .axis = 1, .rank = 2, .sizes = {8, 2}),
        columns, columns, 16);

    int8_t counting[24];
    for (size_t i = 0; i < sizeof counting; i++)
        counting[i] = (int8_t)i;
    const uint32_t swapped[] = {0x120C0600, 0x150F0903, 0x130D0701,
                                0x16100A04, 0x140E0802, 0x17110B05};
    expect_values(FORMAT(KTUNE_Q8S, .axis = 2, .rank = 3, .sizes = {4, 2, 3}), counting, swapped,
                  24);
    const uint32_t padded[] = {0x00020100, 0x00050403};
    expect_values(FORMAT(KTUNE_Q8S, .rank = 2, .sizes = {2, 3}), counting, padded, 8);
    expect_values(FORMAT(KTUNE_E4M3, .rank = 2, .sizes = {2, 3}), counting, padded, 8);
    expect_values(FORMAT(KTUNE_E2M1, .store = KTUNE_STORE_NATIVE, .rank = 1, .sizes = {3}),
                  (uint8_t[]){1, 15, 6}, "\xF1\x06", 2);
}

static void test_the_grid_of_scales_is_swapped_too(void **state)
{
    (void)state;
    ktune_packed_format format =
        FORMAT(KTUNE_Q8S, .axis = 1, .rank = 2, .sizes = {4, 8}, .block = {2, 4});
    const int8_t codes[32] = {0};
    const float scales[] = {1, 2, 3, 4}, stored[] = {1, 3, 2, 4};
    uint8_t packed[32 + sizeof scales];
    OK(ktune_pack(&format, codes, 32, scales, 4, packed, sizeof packed));
    assert_memory_equal(packed + 32, stored, sizeof stored);
}

static void expect_quantized(ktune_packed_format format, const float *numbers, const void *values,
                             float scale)
{
    ktune_packed_info info = info_of(&format);
    uint8_t packed[64];
    OK(ktune_quantize(&format, KTUNE_F32, numbers, info.value_count, packed, info.bytes));
    assert_memory_equal(packed, values, info.value_bytes);
    ktune_dtype scale_type = format.scale_type ? format.scale_type : KTUNE_F32;
    assert_true(fabs(dtype_load(scale_type, packed + info.value_bytes, 0) - scale) <= 1e-7 * scale);
}

static void test_scales_round_up_and_codes_to_even(void **state)
{
    (void)state;
    expect_quantized(FORMAT(KTUNE_Q4S, KTUNE_F16), &one, (uint32_t[]){7},
                     (float)dtype_load(KTUNE_F16, &(uint16_t){0x3093}, 0));
    ktune_packed_format format = FORMAT(.store = KTUNE_STORE_BYTES, .rank = 1, .sizes = {6});
    format.dtype = KTUNE_Q4F;
    expect_quantized(format, (float[]){7.5F, -7.5F, 0.5F, 1.5F, 2.5F, -3.5F},
                     (int8_t[]){7, -8, 0, 2, 2, -4}, 1);
    format.dtype = KTUNE_E2M1;
    expect_quantized(format, (float[]){6, 5, 3.5F, 0.25F, 0.75F, -1.25F},
                     (uint8_t[]){7, 6, 6, 0, 2, 10}, 1);
    format.dtype = KTUNE_E4M3;
    expect_quantized(format, (float[]){-448, 432, 17, 19, 0x1p-10F, 0x3p-10F},
                     (uint8_t[]){0xFE, 0x7E, 0x58, 0x5A, 0, 2}, 1);
    expect_quantized(format, (float[6]){0}, (uint8_t[6]){0}, 0);
}

/* In f32 many of these quotients round to a tie, which the exact ones are not. */
static void test_a_quotient_near_a_tie_gets_the_nearer_code(void **state)
{
    (void)state;
    enum { COUNT = 128 };
    ktune_packed_format format = {sizeof format, KTUNE_Q8S, KTUNE_F32, .rank = 1, .sizes = {COUNT}};
    float numbers[COUNT] = {100}, scale, packed[COUNT / 4 + 1];
    int8_t codes[COUNT];
    for (int round = 0; round < 2; round++) {
        assert_int_equal(ktune_quantize(&format, KTUNE_F32, numbers, COUNT, packed, sizeof packed),
                         KTUNE_OK);
        assert_int_equal(ktune_unpack(&format, packed, sizeof packed, codes, COUNT, &scale, 1),
                         KTUNE_OK);
        for (int i = 1; i < COUNT; i++) {
            assert_int_equal(codes[i], lrint((double)numbers[i] / scale));
            numbers[i] = ((float)i - 0.5F) * scale;
        }
    }
}

static void expect_numbers(ktune_packed_format format, const char *values, float scale,
                           const float *signs)
{
    ktune_packed_info info = info_of(&format);
    uint8_t packed[16];
    float numbers[16];
    memcpy(packed, values, info.value_bytes);
    memcpy(packed + info.value_bytes, &scale, sizeof scale);
    OK(ktune_dequantize(&format, packed, info.bytes, KTUNE_F32, numbers, info.value_count));
    for (size_t i = 0; i < info.value_count; i++)
        assert_true(numbers[i] == signs[i] * scale);
}

static void test_bitnet_tensors_are_flat(void **state)
{
    (void)state;
    ktune_packed_format ternary = FORMAT(KTUNE_TERNARY, .rank = 2, .sizes = {2, 3});
    expect_quantized(ternary, (float[]){2, -1.5F, 0.1F, -0.05F, 1.8F, -2.1F}, "\x52\x02", 1.85F);
    expect_quantized(ternary, (float[6]){0}, "\x55\x05", 1);
    expect_numbers(ternary, "\x52\x02", 1.85F, (float[]){1, -1, 0, 0, 1, -1});
    expect_numbers(ternary, "\xFF\x0B", 2, (float[]){0, 0, 0, 0, 0, 1});

    ktune_packed_format binary = FORMAT(KTUNE_BINARY, .rank = 2, .sizes = {2, 4});
    expect_quantized(binary, (float[]){0, -1, -0.0F, 3, -4, 5, -6, -5}, "\x2D", 3);
    expect_numbers(FORMAT(KTUNE_BINARY, .rank = 2, .sizes = {4, 3}), "\xAD\x09", 0.5F,
                   (float[]){1, -1, 1, 1, -1, 1, -1, 1, 1, -1, -1, 1});
}

/* ---- Seeded round trips ---- */

static uint32_t draw(uint32_t limit)
{
    static uint64_t seed = 7;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % limit;
}

/* Odd sizes fill no word. Some innermost axes are longer than the runs that the library takes. */
static void draw_sizes(ktune_packed_format *format, bool in_blocks)
{
    int64_t room = MOST;
    for (size_t axis = format->rank; axis-- > 0;) {
        int64_t most = axis == format->rank - 1 && format->rank < 3 ? 600 : 7;
        int64_t size = draw(most < room ? most : room) | 1;
        format->sizes[axis] = size <= room ? size : 1;
        format->block[axis] = in_blocks ? draw(format->sizes[axis] + 2) : 0;
        room /= format->sizes[axis];
    }
}

typedef struct place {
    size_t bit, block, stored_block;
} place;

/* Finds an element as the documentation tells it, by really swapping the axes. */
static place place_of(const ktune_packed_format *format, size_t element)
{
    typedef struct extent {
        size_t index, size, block, grid;
    } extent;
    extent axes[KTUNE_MAX_RANK] = {0};
    place at = {0};
    for (size_t i = format->rank; i-- > 0; element /= format->sizes[i]) {
        size_t size = format->sizes[i], block = format->block[i] ? (size_t)format->block[i] : size;
        axes[i] = (extent){element % size, size, element % size / block, (size - 1) / block + 1};
    }
    for (size_t i = 0; i < format->rank; i++)
        at.block = at.block * axes[i].grid + axes[i].block;

    bool in_bytes = format->store == KTUNE_STORE_BYTES;
    size_t last = format->rank - 1, packed = in_bytes ? last : last - format->axis;
    extent line = axes[packed];
    axes[packed] = axes[last];
    axes[last] = line;
    size_t bits = in_bytes ? 8 : dtypes[format->dtype].width;
    size_t word = format->dtype >= KTUNE_BINARY ? 1 : format->store == KTUNE_STORE_WORDS ? 32 : 8;
    size_t lines = 0;
    for (size_t i = 0; i < last; i++)
        lines = lines * axes[i].size + axes[i].index;
    at.bit = lines * ((line.size * bits + word - 1) / word * word) + line.index * bits;
    for (size_t i = 0; i < format->rank; i++)
        at.stored_block = at.stored_block * axes[i].grid + axes[i].block;
    return at;
}

/* A type's distinct values, in rising order. */
typedef struct value_list {
    size_t count;
    double values[UINT8_MAX + 1];
} value_list;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static value_list values_of(ktune_dtype type)
{
    value_list list = {0};
    uint32_t codes = 1U << dtypes[type].width;
    bool is_full = type <= KTUNE_Q2F || type == KTUNE_BINARY;
    for (uint32_t code = 0; code < codes; code++) {
        bool is_spare = type == KTUNE_TERNARY ? code == 3 : !is_full && code == codes / 2;
        if (!is_spare && isfinite(dtype_decode(type, code)))
            list.values[list.count++] = dtype_decode(type, code);
    }
    qsort(list.values, list.count, sizeof(double), compare_doubles);
    return list;
}

static void expect_nearest(const value_list *list, double value, double wanted)
{
    const double *at = bsearch(&value, list->values, list->count, sizeof value, compare_doubles);
    assert_non_null(at);
    assert_true(at == list->values || wanted >= (at[-1] + value) / 2);
    assert_true(at == list->values + list->count - 1 || wanted <= (value + at[1]) / 2);
}

static void expect_least_scale(const ktune_packed_format *format, const value_list *list,
                               double scale, double peak)
{
    double wanted = 2 * peak / (list->values[list->count - 1] - list->values[0]);
    uint32_t stored = 0;
    dtype_store(format->scale_type, &stored, 0, scale);
    stored--;
    assert_true(scale >= wanted);
    assert_true(scale == 0 || dtype_load(format->scale_type, &stored, 0) < wanted);
}

static double rounded(ktune_dtype type, double number)
{
    uint32_t stored;
    dtype_store(type, &stored, 0, number);
    return dtype_load(type, &stored, 0);
}

static void round_trip(const ktune_packed_format *format, ktune_dtype type)
{
    static float numbers[MOST], decoded[MOST], scales[MOST];
    static uint8_t codes[MOST];
    double peaks[MOST] = {0};
    ktune_packed_info info = info_of(format);
    size_t count = info.value_count, bytes = info.bytes;
    for (size_t i = 0; i < count; i++)
        dtype_store(type, numbers, i, ldexp(draw(1 << 20) - 0x1p19, -16 - (int)draw(12)));
    uint8_t *packed = test_malloc(bytes), *again = test_malloc(bytes);
    uint8_t *expected = test_calloc(bytes, 1);
    OK(ktune_quantize(format, type, numbers, count, packed, bytes));
    OK(ktune_dequantize(format, packed, bytes, type, decoded, count));
    OK(ktune_unpack(format, packed, bytes, codes, count, scales, info.scale_count));
    OK(ktune_pack(format, codes, count, scales, info.scale_count, again, bytes));
    assert_memory_equal(again, packed, bytes);

    value_list list = values_of(format->dtype);
    uint32_t slot_bits = format->store == KTUNE_STORE_BYTES ? 8 : dtypes[format->dtype].width;
    for (size_t i = 0; i < count; i++) {
        place at = place_of(format, i);
        double number = dtype_load(type, numbers, i), scale = scales[at.block];
        double value = dtype_decode(format->dtype, codes[i]);
        expected[at.bit / 8] |= (codes[i] & ((1U << slot_bits) - 1)) << at.bit % 8;
        dtype_store(format->scale_type, expected + info.value_bytes, at.stored_block, scale);
        assert_true(dtype_load(type, decoded, i) == rounded(type, (float)(value * scale)));
        assert_true(value * number >= 0);
        if (format->dtype < KTUNE_BINARY)
            expect_nearest(&list, value, scale ? number / scale : 0);
        peaks[at.block] = fmax(peaks[at.block], fabs(number));
    }
    assert_memory_equal(packed, expected, bytes);
    for (size_t block = 0; block < info.scale_count && format->dtype < KTUNE_BINARY; block++)
        expect_least_scale(format, &list, scales[block], peaks[block]);
    test_free(packed);
    test_free(again);
    test_free(expected);
}

static void test_every_type_store_and_axis_round_trips(void **state)
{
    (void)state;
    const ktune_dtype floats[] = {KTUNE_F32, KTUNE_F16, KTUNE_BF16};
    const size_t ranks[] = {1, 2, 3, 4, KTUNE_MAX_RANK};
    for (ktune_dtype type = KTUNE_Q8F; type <= KTUNE_TERNARY; type++) {
        bool is_flat = type >= KTUNE_BINARY;
        for (ktune_store store = 0; store <= (is_flat ? 0 : KTUNE_STORE_BYTES); store++) {
            for (size_t i = 0; i < COUNT_OF(ranks); i++) {
                for (size_t turn = 0; turn < 2 * ranks[i]; turn++) {
                    ktune_packed_format format =
                        FORMAT(type, floats[draw(3)], store, .axis = turn / 2, .rank = ranks[i]);
                    draw_sizes(&format, turn % 2 && !is_flat);
                    round_trip(&format, floats[draw(3)]);
                }
            }
        }
    }
}

/* Threads share the runs out, and neighbours may share a byte or a block. ktune_pack has none. */
static void test_large_tensors_are_quantized_as_small_ones_are(void **state)
{
    (void)state;
    enum { ROWS = 1027, COLUMNS = 1029, COUNT = ROWS * COLUMNS };
    static float numbers[COUNT], decoded[COUNT], scales[COUNT];
    static uint8_t codes[COUNT], packed[COUNT], again[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        numbers[i] = (float)draw(1 << 20) - 0x1p19F;
    for (size_t turn = 0; turn < 4; turn++) {
        ktune_packed_format format =
            FORMAT(turn < 2 ? KTUNE_Q4S : KTUNE_BINARY, KTUNE_F32, 0, .axis = turn % 2, .rank = 2,
                   .sizes = {ROWS, COLUMNS}, .block = {turn < 2 ? 300 : 0, turn < 2 ? 7 : 0});
        ktune_packed_info info = info_of(&format);
        OK(ktune_quantize(&format, KTUNE_F32, numbers, COUNT, packed, info.bytes));
        OK(ktune_dequantize(&format, packed, info.bytes, KTUNE_F32, decoded, COUNT));
        OK(ktune_unpack(&format, packed, info.bytes, codes, COUNT, scales, info.scale_count));
        OK(ktune_pack(&format, codes, COUNT, scales, info.scale_count, again, info.bytes));
        assert_memory_equal(again, packed, info.bytes);
        size_t wrong = 0;
        for (size_t i = 0; i < COUNT; i++) {
            float scale =
                scales[turn < 2 ? i / COLUMNS / 300 * (COLUMNS / 7) + i % COLUMNS / 7 : 0];
            wrong += turn < 2 ? fabsf(decoded[i] - numbers[i]) > 0.5001F * scale
                              : decoded[i] != (numbers[i] >= 0 ? scale : -scale);
        }
        assert_int_equal(wrong, 0);
    }
}

static void test_an_empty_tensor_needs_no_arrays(void **state)
{
    (void)state;
    ktune_packed_format format = FORMAT(KTUNE_Q4S, .rank = 2, .sizes = {3, 0}, .block = {1, 32});
    assert_int_equal(info_of(&format).bytes, 0);
    OK(ktune_quantize(&format, KTUNE_F32, NULL, 0, NULL, 0));
    OK(ktune_dequantize(&format, NULL, 0, KTUNE_F32, NULL, 0));
    OK(ktune_pack(&format, NULL, 0, NULL, 0, NULL, 0));
    OK(ktune_unpack(&format, NULL, 0, NULL, 0, NULL, 0));
    expect_quantized(FORMAT(KTUNE_TERNARY, .rank = 1), NULL, "", 1);
}

/* ---- Refusals ---- */

static _Alignas(float) uint8_t output[64];

static int fill_output(void **state)
{
    (void)state;
    memset(output, UNTOUCHED, sizeof output);
    return 0;
}

static void expect_refused(ktune_status status, const char *words)
{
    assert_int_equal(status, KTUNE_INVALID);
    if (!strstr(ktune_last_error(), words))
        fail_msg("'%s' lacks '%s'", ktune_last_error(), words);
    for (size_t i = 0; i < sizeof output; i++)
        assert_int_equal(output[i], UNTOUCHED);
}

static void test_wrong_lengths_are_refused_with_both(void **state)
{
    (void)state;
    ktune_packed_format format = FORMAT(KTUNE_Q8S, .rank = 2, .sizes = {3, 3});
    const float zeros[16] = {0};
    float scale;
    assert_int_equal(info_of(&format).value_bytes, 12);
    const char *both = "13 bytes were given, but the format takes 16";
    expect_refused(ktune_unpack(&format, zeros, 9 + 4, output, 9, &scale, 1), both);
    expect_refused(ktune_dequantize(&format, zeros, 9 + 4, KTUNE_F32, output, 9), both);
    expect_refused(ktune_pack(&format, zeros, 9, &one, 1, output, 9 + 4), both);
    expect_refused(ktune_quantize(&format, KTUNE_F32, zeros, 9, output, 9 + 4), both);
    expect_refused(ktune_quantize(&format, KTUNE_F32, zeros, 8, output, 16), "8 numbers");
    expect_refused(ktune_pack(&format, zeros, 10, &one, 1, output, 16), "10 codes");
    expect_refused(ktune_pack(&format, zeros, 9, zeros, 3, output, 16), "3 scales");
    expect_refused(ktune_quantize(&format, KTUNE_F32, NULL, 9, output, 16), "NULL");
    expect_refused(ktune_quantize(&format, KTUNE_I8, zeros, 9, output, 16), "numbers' type is 5");
}

static void test_bad_formats_are_refused(void **state)
{
    (void)state;
    const struct {
        ktune_packed_format format;
        const char *words;
    } cases[] = {{{0}, "ktune_packed_format.size is 0"},
                 {FORMAT(KTUNE_F16), "dtype is 3"},
                 {FORMAT(99), "dtype is 99"},
                 {FORMAT(KTUNE_Q4S, KTUNE_F64), "scale_type is 2"},
                 {FORMAT(KTUNE_Q4S, .store = 3), "store is 3"},
                 {FORMAT(KTUNE_Q4S, .rank = 9), "rank is 9"},
                 {FORMAT(KTUNE_Q4S, .axis = 2, .rank = 2), "axis is 2"},
                 {FORMAT(KTUNE_Q4S, .rank = 2, .sizes = {1, -1}), "sizes[1] is -1"},
                 {FORMAT(KTUNE_Q4S, .rank = 1, .block = {-8}), "block[0] is -8"},
                 {FORMAT(KTUNE_Q4S, .rank = 2, .sizes = {1L << 32, 1L << 32}), "multiply"},
                 {FORMAT(KTUNE_BINARY, .store = KTUNE_STORE_BYTES), "packed flat"},
                 {FORMAT(KTUNE_TERNARY, .rank = 1, .block = {4}), "one scale"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refused(ktune_quantize(&cases[i].format, KTUNE_F32, &one, 1, output, 8),
                       cases[i].words);
}

static void test_what_is_not_finite_is_refused(void **state)
{
    (void)state;
    for (ktune_dtype type = KTUNE_Q8F; type <= KTUNE_TERNARY; type++) {
        ktune_packed_format format = FORMAT(type, KTUNE_F16, .rank = 1, .sizes = {2});
        size_t bytes = info_of(&format).bytes;
        expect_refused(ktune_quantize(&format, KTUNE_F32, (float[]){1, NAN}, 2, output, bytes),
                       "numbers[1] is nan");
        expect_refused(
            ktune_quantize(&format, KTUNE_F16, (uint16_t[]){0xFC00, 0}, 2, output, bytes),
            "numbers[0] is -inf");
        expect_refused(ktune_quantize(&format, KTUNE_F32, (float[]){1, 1e10F}, 2, output, bytes),
                       "which f16 can't hold");
        expect_refused(ktune_pack(&format, "\0", 2, (float[]){65520}, 1, output, bytes),
                       "scales[0] is 65520");
    }
}

static void test_codes_out_of_range_are_refused(void **state)
{
    (void)state;
    const struct {
        ktune_dtype type;
        int code;
        const char *words;
    } cases[] = {{KTUNE_Q4S, -8, "is -8; q4s goes from -7 to 7"},
                 {KTUNE_Q2F, 2, "is 2; q2f goes from -2 to 1"},
                 {KTUNE_E4M3, 0x7F, "0x7F"},
                 {KTUNE_E5M2, 0xFC, "0xFC"},
                 {KTUNE_E2M1, 16, "0x10"},
                 {KTUNE_BINARY, 2, "0x02"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ktune_packed_format format = FORMAT(cases[i].type);
        uint8_t code = cases[i].code;
        expect_refused(ktune_pack(&format, &code, 1, &one, 1, output, info_of(&format).bytes),
                       cases[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_codes_pack_to_the_known_bytes),
        cmocka_unit_test(test_the_grid_of_scales_is_swapped_too),
        cmocka_unit_test(test_scales_round_up_and_codes_to_even),
        cmocka_unit_test(test_a_quotient_near_a_tie_gets_the_nearer_code),
        cmocka_unit_test(test_bitnet_tensors_are_flat),
        cmocka_unit_test(test_every_type_store_and_axis_round_trips),
        cmocka_unit_test(test_large_tensors_are_quantized_as_small_ones_are),
        cmocka_unit_test(test_an_empty_tensor_needs_no_arrays),
        cmocka_unit_test(test_wrong_lengths_are_refused_with_both),
        cmocka_unit_test(test_bad_formats_are_refused),
        cmocka_unit_test(test_what_is_not_finite_is_refused),
        cmocka_unit_test(test_codes_out_of_range_are_refused)};
    return cmocka_run_group_tests(tests, fill_output, NULL);
}
