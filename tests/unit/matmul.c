/* What `ktune check` leaves out of ktune_matmul and ktune_gemv: lowering, errors and threads. */
#include <math.h>
#include <pthread.h>

#include "runtime/calls/lowering.h"
#include "tests/unit/bench.h"
#include "tuner/measure/product.h"

enum { THREADS = 3 };

static void destroy_buffers(product_bench *bench)
{
    for (operand i = 0; i < OPERANDS; i++)
        ktune_buffer_destroy(bench->device, bench->buffers[i]);
}

static product_bench *open_bench(void **state)
{
    static product_bench bench;
    bench.device = open_test_device(state, (ktune_options){0});
    OK(ktune_queue_create(bench.device, &bench.queue));
    OK(product_create_buffers(&bench));
    bench.desc = (ktune_matmul_desc){.size = sizeof bench.desc, .dtype = KTUNE_F32, .alpha = 2};
    return &bench;
}

/* PoCL takes seconds to compile a kernel, so these few share theirs: copies are dense. */
static void test_each_way_to_a_kernel(void **state)
{
    static const product products[] = {
        {"5", "5", ""},
        {"2 4 5", "5", "2 4", {SPACED, DENSE, PADDED}},
        {"5", "2 5 3", "2 3", {SPACED, PADDED, SPACED}},
        {"2 4 5", "5 3", "2 4 3"},
        {"2 1 4 5", "3 5 3", "2 3 4 3", {PADDED, PADDED, PADDED}},
        {"2 1 4 5", "3 5 3", "2 3 4 3", {SPACED, OVERLAPPING, SPACED}},
        {"3 5", "5 7", "3 7", {TRANSPOSED, TRANSPOSED, TRANSPOSED}},
        {"2 4 0", "0 3", "2 4 3"},
        {"0 5", "5 3", "0 3"},
    };
    product_bench *bench = open_bench(state);
    for (size_t i = 0; i < 2 * COUNT_OF(products); i++) {
        bench->desc.beta = (double)(i % 3);
        OK(product_try(bench, &products[i / 2], i % 2));
    }
    close_bench(bench);
}

static void test_gemv_with_strides_a_bias_and_relu(void **state)
{
    static const product product = {"3 4 5", "5", "3 4", {TRANSPOSED, SPACED, SPACED}};
    product_bench *bench = open_bench(state);
    const ktune_buffer *buffers = bench->buffers;
    const float bias[] = {1, -2, 3, -4};
    ktune_gemv_desc desc = {.size = sizeof desc,
                            .dtype = KTUNE_F32,
                            .trans = true,
                            .m = 5,
                            .n = 4,
                            .alpha = bench->desc.alpha,
                            .beta = bench->desc.beta = -1,
                            .incx = 3,
                            .incy = 3,
                            .batch = 3,
                            .stride_x = KTUNE_BROADCAST,
                            .relu = true};
    OK(ktune_buffer_create(bench->device, sizeof bias, &desc.bias));
    OK(ktune_buffer_write(bench->queue, desc.bias, bias, sizeof bias));
    for (int by_plan = 0; by_plan < 2; by_plan++) {
        OK(product_set_up(bench, &product));
        for (size_t i = 0; i < 12; i++)
            bench->values[OPERAND_C][3 * i] =
                fmax(bench->values[OPERAND_C][3 * i] + bias[i % 4], 0);
        ktune_plan *plan;
        OK(by_plan ? ktune_plan_gemv(bench->device, &desc, &plan)
                   : ktune_gemv(bench->queue, &desc, buffers[0], buffers[1], buffers[2]));
        if (by_plan)
            OK(product_launch_once(
                bench, plan, (ktune_buffer[]){buffers[0], buffers[1], buffers[2], desc.bias}));
        OK(product_verify(bench));
    }
    desc.incx = -1;
    assert_int_equal(ktune_gemv(bench->queue, &desc, buffers[0], buffers[1], buffers[2]),
                     KTUNE_INVALID);
    assert_non_null(strstr(ktune_last_error(), "incx is -1"));
    ktune_buffer_destroy(bench->device, desc.bias);
    close_bench(bench);
}

static void *multiply_through_copies(void *bench)
{
    for (int round = 0; round < 200; round++)
        OK(product_try(bench, &(product){"2 4 5", "2 5 3", "2 4 3", {SPACED, SPACED, SPACED}},
                       false));
    return NULL;
}

static void test_threads_share_a_queue(void **state)
{
    static product_bench benches[THREADS];
    pthread_t threads[THREADS];
    product_bench *bench = open_bench(state);
    for (int i = 0; i < THREADS; i++) {
        benches[i] = *bench;
        benches[i].desc.alpha = i + 1;
        OK(product_create_buffers(&benches[i]));
        pthread_create(&threads[i], NULL, multiply_through_copies, &benches[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        destroy_buffers(&benches[i]);
    }
    close_bench(bench);
}

static void test_products_are_large_and_copy_only_what_they_must(void **state)
{
    (void)state;
    static const struct {
        product product;
        int64_t sizes[MATRIX_AXES];
        size_t loops;
        bool copied[OPERANDS];
    } cases[] = {
        {{"5", "5 3", "3", {SPACED, DENSE, SPACED}}, {1, 3, 1}},
        {{"2 4 5", "5 3", "2 4 3"}, {1, 8, 3}},
        {{"2 4 5", "5 3", "2 4 3", {INTERLEAVED, TRANSPOSED, INTERLEAVED}}, {1, 8, 3}},
        {{"2 4 5", "5 3", "2 4 3", {PADDED}}, {2, 4, 3}},
        {{"2 4 5", "5", "2 4"}, {1, 8, 1}},
        {{"5", "2 5 3", "2 3", {DENSE, TRANSPOSED}}, {1, 6, 1}},
        {{"3 1 5", "5 4", "3 1 4"}, {1, 3, 4}},
        {{"3 1 5", "5 4", "3 1 4", {SPACED}}, {3, 4, 1}},
        {{"4 5", "5 3", "4 3", {DENSE, PADDED, TRANSPOSED}}, {1, 3, 4}},
        {{"2 3 4 5", "2 3 5 2", "2 3 4 2"}, {6, 4, 2}},
        {{"2 3 4 5", "2 1 5 2", "2 3 4 2"}, {2, 12, 2}},
        {{"2 3 4 5", "2 3 5 2", "2 3 4 2", {PADDED}}, {3, 4, 2}, 1},
        {{"4 5", "5 3", "4 3", {DENSE, SPACED}}, {1, 4, 3}, 0, {[OPERAND_B] = true}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const product *product = &cases[i].product;
        array arrays[] = {array_parse(product->a), array_parse(product->b),
                          array_parse(product->c)};
        ktune_tensor tensors[OPERANDS];
        for (operand j = 0; j < OPERANDS; j++) {
            arrays[j] = array_laid_out(arrays[j], product->layouts[j]);
            tensors[j] = array_tensor(&arrays[j], (ktune_buffer){0});
        }
        contraction contraction;
        OK(contraction_read((const ktune_tensor *[]){tensors, tensors + 1, tensors + 2},
                            &contraction));
        lowering got = lower(contraction, true);
        if (memcmp(got.passed[OPERAND_C].sizes, cases[i].sizes, sizeof cases[i].sizes) != 0 ||
            memcmp(got.copied, cases[i].copied, sizeof got.copied) != 0 ||
            got.loop_count != cases[i].loops)
            fail_msg("case %zu, [%s] by [%s], is lowered otherwise", i, product->a, product->b);
    }
}

static void test_bad_tensors_are_refused_with_their_shapes(void **state)
{
    static const struct {
        const char *a, *b, *c, *c_strides, *message;
    } cases[] = {
        {"", "2 3", "3", "1", "a is [] and b is [2, 3]"},
        {"2 3", "", "2", "1", "a is [2, 3] and b is []"},
        {"2 3", "4 5", "2 5", "5 1", "a is [2, 3] and b is [4, 5]"},
        {"3", "4", "", "", "a is [3] and b is [4]"},
        {"2 1 3", "4 3 1", "4 1 1", "1 1 1", "a is [2, 1, 3] and b is [4, 3, 1]"},
        {"2 3", "3", "2 1", "1 1", "c is [2, 1], but the product of [2, 3] and [3] is [2]"},
        {"2 -3", "3", "2", "1", "a is [2, -3]"},
        {"2 3", "3", "2", "-1", "c is [2] with strides [-1]"},
        {"2 3", "3", "2", "0", "c is [2] with strides [0]"},
        {"2 3", "3", "2", "9223372036854775807", "more than any device holds"},
        {"4294967296 4294967296 3", "3", "2", "1", "more than any device holds"},
    };
    product_bench *bench = open_bench(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        array a = array_parse(cases[i].a), b = array_parse(cases[i].b), c = array_parse(cases[i].c);
        array strides = array_parse(cases[i].c_strides);
        assert_int_not_equal(
            ktune_matmul(bench->queue, &bench->desc,
                         &(ktune_tensor){bench->buffers[0], a.rank, a.sizes},
                         &(ktune_tensor){bench->buffers[1], b.rank, b.sizes},
                         &(ktune_tensor){bench->buffers[2], c.rank, c.sizes, strides.sizes}),
            KTUNE_OK);
        if (!strstr(ktune_last_error(), cases[i].message))
            fail_msg("'%s' lacks '%s'", ktune_last_error(), cases[i].message);
    }
    close_bench(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_each_way_to_a_kernel),
        ON_EACH(test_gemv_with_strides_a_bias_and_relu),
        ON(test_threads_share_a_queue, "cpu"),
        ON(test_bad_tensors_are_refused_with_their_shapes, "cpu"),
        cmocka_unit_test(test_products_are_large_and_copy_only_what_they_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
