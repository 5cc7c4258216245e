/* The public calls for packed weights, against the host's own decoding. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/program.h"
#include "backends/support/hash.h"
#include "tests/unit/bench.h"

enum { MOST = 8192, BYTES = MOST * sizeof(float) };
enum { X, W, Y, BIAS, X_SCALES, BUFFERS };

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[BUFFERS];
    ktune_packed_format format;
    ktune_qgemm_desc desc;
    uint8_t packed[BYTES];
    double numbers[BUFFERS][MOST]; /* what each input stands for */
} bench;

static bench *open_bench(void **state)
{
    static bench bench;
    bench.device = open_test_device(state, (ktune_options){0});
    EQUIP(bench, BYTES);
    return &bench;
}

static float random_number(size_t seed, size_t index)
{
    return (float)(hash_number(seed, index) % 2001) / 1000 - 1;
}

static void fill(bench *bench, size_t buffer, ktune_dtype type, size_t count, double reach)
{
    uint8_t stored[BYTES];
    for (size_t i = 0; i < count; i++) {
        dtype_store(type, stored, i, reach * random_number(buffer, i));
        bench->numbers[buffer][i] = dtype_load(type, stored, i);
    }
    OK(ktune_buffer_write(bench->queue, bench->buffers[buffer], stored, count * dtypes[type].size));
}

static ktune_dtype result_type(const ktune_qgemm_desc *desc)
{
    return desc->f32_result || desc->x_type == KTUNE_F32 ? KTUNE_F32 : KTUNE_F16;
}

/* The format and the descriptor need no sizes of their own. A product with ReLU gets a bias too. */
static void set_up(bench *bench, ktune_packed_format format, ktune_qgemm_desc desc)
{
    format.size = sizeof format;
    format.rank = 2;
    ktune_packed_info info = {.size = sizeof info};
    OK(ktune_packed_describe(&format, &info));
    float weights[MOST];
    for (size_t i = 0; i < info.value_count; i++)
        weights[i] = random_number(W, i);
    OK(ktune_quantize(&format, KTUNE_F32, weights, info.value_count, bench->packed, info.bytes));
    OK(ktune_dequantize(&format, bench->packed, info.bytes, KTUNE_F32, weights, info.value_count));
    OK(ktune_buffer_write(bench->queue, bench->buffers[W], bench->packed, info.bytes));
    for (size_t i = 0; i < info.value_count; i++)
        bench->numbers[W][i] = weights[i];

    fill(bench, X, desc.x_type ? desc.x_type : KTUNE_F16, desc.m * format.sizes[1],
         desc.x_type == KTUNE_I8 ? 127 : 1);
    fill(bench, BIAS, result_type(&desc), format.sizes[0], 1);
    fill(bench, X_SCALES, KTUNE_F32, desc.m, 0.01);
    desc.size = sizeof desc;
    desc.weights = &bench->format;
    desc.weight_bytes = info.bytes;
    desc.bias = desc.relu ? bench->buffers[BIAS] : (ktune_buffer){0};
    desc.x_scales = bench->buffers[X_SCALES];
    bench->format = format;
    bench->desc = desc;
}

static void verify(const bench *bench)
{
    const ktune_qgemm_desc *desc = &bench->desc;
    size_t n = bench->format.sizes[0], k = bench->format.sizes[1];
    double tolerance = desc->x_type && result_type(desc) == KTUNE_F32 ? 1e-5 : 1e-2;
    uint8_t y[BYTES];
    OK(ktune_buffer_read(bench->queue, y, bench->buffers[Y], sizeof y));
    for (size_t at = 0; at < desc->m * n; at++) {
        double sum = 0;
        for (size_t i = 0; i < k; i++)
            sum += bench->numbers[X][at / n * k + i] * bench->numbers[W][at % n * k + i];
        sum *= desc->x_type == KTUNE_I8 ? bench->numbers[X_SCALES][at / n] : 1;
        sum = desc->relu ? fmax(sum + bench->numbers[BIAS][at % n], 0) : sum;
        double found = dtype_load(result_type(desc), y, at);
        if (!(fabs(found - sum) <= tolerance * (1 + fabs(sum))))
            fail_msg("%s: y[%zu] is %g, not %g", dtypes[bench->format.dtype].name, at, found, sum);
    }
}

static void multiply(bench *bench, ktune_buffer w)
{
    const ktune_buffer *buffers = bench->buffers;
    fill(bench, Y, KTUNE_F32, MOST, 100);
    OK(ktune_qgemm(bench->queue, &bench->desc, buffers[X], w, buffers[Y]));
    verify(bench);

    ktune_plan *plan;
    fill(bench, Y, KTUNE_F32, MOST, 100);
    bench->desc.alignment = w.offset % 16;
    OK(ktune_plan_qgemm(bench->device, &bench->desc, &plan));
    ktune_buffer workspace;
    OK(ktune_buffer_create(bench->device, ktune_plan_workspace_size(plan), &workspace));
    const ktune_buffer given[] = { buffers[X], w, buffers[Y], buffers[BIAS], buffers[X_SCALES] };
    OK(ktune_launch(plan, bench->queue, given, workspace));
    verify(bench);
    ktune_buffer_destroy(bench->device, workspace);
    ktune_plan_destroy(plan);
}

static void multiply_prepared(bench *bench)
{
    ktune_buffer w;
    OK(ktune_prepare_weights(bench->queue, &bench->format, bench->packed, bench->desc.weight_bytes,
                             &bench->format, &w, &bench->desc.weight_bytes));
    assert_true(bench->format.axis == 0 && bench->format.store == KTUNE_STORE_WORDS);
    multiply(bench, w);
    ktune_buffer_destroy(bench->device, w);
}

static void test_prepared_weights_with_a_bias(void **state)
{
    bench *bench = open_bench(state);
    set_up(bench,
           (ktune_packed_format){
               .dtype = KTUNE_Q4S, KTUNE_F16, .axis = 1, .sizes = {19, 256}, .block = {1, 128}},
           (ktune_qgemm_desc){.m = 1, .relu = true});
    multiply_prepared(bench);
    close_bench(bench);
}

/* An odd number of value bytes leaves the scales unaligned. */
static void test_unaligned_scales(void **state)
{
    bench *bench = open_bench(state);
    set_up(bench,
           (ktune_packed_format){.dtype = KTUNE_E2M1,
                                 .store = KTUNE_STORE_NATIVE,
                                 .axis = 1,
                                 .sizes = {9, 37},
                                 .block = {4, 10}},
           (ktune_qgemm_desc){.m = 3, .x_type = KTUNE_I8, .f32_result = true});
    multiply(bench, bench->buffers[W]);
    close_bench(bench);
}

static void test_ternary_weights_by_int8(void **state)
{
    bench *bench = open_bench(state);
    set_up(bench, (ktune_packed_format){.dtype = KTUNE_TERNARY, .sizes = {21, 192}},
           (ktune_qgemm_desc){.m = 1, .x_type = KTUNE_I8, .f32_result = true});
    multiply(bench, bench->buffers[W]);
    close_bench(bench);
}

static void test_every_type_in_every_layout(void **state)
{
    static const ktune_dtype x_types[] = {0, KTUNE_F32, KTUNE_I8};
    static const ktune_dtype scale_types[] = {0, KTUNE_F16, KTUNE_BF16};
    static const int64_t blocks[][2] = {{0, 0}, {1, 32}, {3, 7}, {1, 0}, {0, 16}};
    bench *bench = open_bench(state);
    size_t turn = 0;
    for (ktune_dtype type = KTUNE_Q8F; type <= KTUNE_E2M1; type++) {
        for (size_t layout = 0; layout < 6; layout++, turn++) {
            const int64_t *block = blocks[turn % COUNT_OF(blocks)];
            set_up(bench,
                   (ktune_packed_format){.dtype = type,
                                         .scale_type = scale_types[turn / 7 % 3],
                                         .store = layout / 2,
                                         .axis = layout % 2,
                                         .sizes = {11, type % 2 ? 67 : 128},
                                         .block = {block[0], block[1]}},
                   (ktune_qgemm_desc){.m = (int64_t)(1 + turn % 4 * 3),
                                      .x_type = x_types[(turn + type) % 3],
                                      .relu = turn / 2 % 2});
            multiply(bench, bench->buffers[W]);
            multiply_prepared(bench);
        }
    }
    close_bench(bench);
}

static void test_weights_may_begin_at_any_byte(void **state)
{
    bench *bench = open_bench(state);
    set_up(bench, (ktune_packed_format){.dtype = KTUNE_Q8S, .sizes = {5, 64}, .block = {1, 32}},
           (ktune_qgemm_desc){.m = 2});
    ktune_buffer w = buffer_at(bench->buffers[W], 1);
    OK(ktune_buffer_write(bench->queue, w, bench->packed, bench->desc.weight_bytes));
    multiply(bench, w);
    close_bench(bench);
}

static void test_rows_are_rounded_to_int8(void **state)
{
    const float x[4][5] = {{254, -127.5F, 2.9F, 0.9F, -254}, {0}, {1, NAN}, {1, 2, -INFINITY}};
    const int8_t expected[2][5] = {{127, -64, 1, 0, -127}, {0}};
    bench *bench = open_bench(state);
    const ktune_buffer *buffers = bench->buffers;
    ktune_quantize_rows_desc desc = {sizeof desc, KTUNE_F32, .m = 4, .k = 5};
    OK(ktune_buffer_write(bench->queue, buffers[0], x, sizeof x));
    for (int by_plan = 0; by_plan < 2; by_plan++) {
        int8_t codes[2][5];
        float scales[4];
        ktune_plan *plan;
        fill(bench, 1, KTUNE_I8, sizeof codes, 127);
        OK(ktune_plan_quantize_rows(bench->device, &desc, &plan));
        OK(by_plan ? ktune_launch(plan, bench->queue, buffers, (ktune_buffer){0})
                   : ktune_quantize_rows(bench->queue, &desc, buffers[0], buffers[1], buffers[2]));
        OK(ktune_buffer_read(bench->queue, codes, buffers[1], sizeof codes));
        OK(ktune_buffer_read(bench->queue, scales, buffers[2], sizeof scales));
        assert_memory_equal(codes, expected, sizeof codes);
        assert_float_equal(scales[0], 2, 1e-6);
        assert_true(scales[1] == 0 && isnan(scales[2]) && isinf(scales[3]));
        ktune_plan_destroy(plan);
    }
    close_bench(bench);
}

static void expect_refusal(bench *bench, const char *message)
{
    const ktune_buffer *buffers = bench->buffers;
    assert_int_not_equal(
        ktune_qgemm(bench->queue, &bench->desc, buffers[X], buffers[W], buffers[Y]), KTUNE_OK);
    if (!strstr(ktune_last_error(), message))
        fail_msg("'%s' lacks '%s'", ktune_last_error(), message);
    set_up(bench, (ktune_packed_format){.dtype = KTUNE_Q8S, .sizes = {3, 3}},
           (ktune_qgemm_desc){.m = 1});
}

static void test_bad_descriptors_are_refused(void **state)
{
    bench *bench = open_bench(state);
    set_up(bench, (ktune_packed_format){.dtype = KTUNE_BINARY, .sizes = {3, 3}},
           (ktune_qgemm_desc){.m = 1});
    expect_refusal(bench, "no qgemm in binary");
    bench->desc.weight_bytes = 9 + 4;
    expect_refusal(bench, "have 13 bytes, but their format takes 16");
    bench->desc.weights = NULL;
    expect_refusal(bench, "format of the weights is NULL");
    bench->format.rank = 1;
    expect_refusal(bench, "rank 1");
    bench->format.axis = 2;
    expect_refusal(bench, "axis is 2");
    bench->desc.m = -1;
    expect_refusal(bench, "m is -1");
    bench->desc.x_type = KTUNE_F64;
    expect_refusal(bench, "x_type is 2");
    bench->desc.x_type = KTUNE_I8;
    bench->desc.x_scales.handle = NULL;
    expect_refusal(bench, "'x_scales' is NULL");

    ktune_buffer w;
    size_t bytes;
    assert_int_equal(ktune_prepare_weights(bench->queue, &bench->format, bench->packed, 13,
                                           &bench->format, &w, &bytes),
                     KTUNE_INVALID);
    assert_non_null(strstr(ktune_last_error(), "13 bytes were given, but the format takes 16"));
    close_bench(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_unaligned_scales),
        ON_EACH(test_ternary_weights_by_int8),
        ON_EACH(test_rows_are_rounded_to_int8),
        /* A software device takes a second to compile each kernel. */
        ON(test_prepared_weights_with_a_bias, "cpu"),
        ON(test_prepared_weights_with_a_bias, "vulkan"),
        ON(test_weights_may_begin_at_any_byte, "cpu"),
        ON(test_every_type_in_every_layout, "cpu"),
        ON(test_bad_descriptors_are_refused, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
