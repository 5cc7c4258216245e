/* The public API, on every backend of cpu0. */
#include <math.h>
#include <pthread.h>

#include "tests/unit/bench.h"

enum { ROOM = 16384, THREADS = 8 };

typedef struct bench {
    const char *backend;
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[3];
    float host[3][ROOM];
} bench;

static void unequip(bench *bench)
{
    ktune_queue_destroy(bench->queue);
    for (int i = 0; i < 3; i++)
        ktune_buffer_destroy(bench->device, bench->buffers[i]);
}

static bench *open_bench(void **state)
{
    static bench bench;
    ktune_options untuned = {.without_shipped_tables = true};
    bench = (struct bench){.backend = *state, .device = open_test_device(state, untuned)};
    EQUIP(bench, sizeof *bench.host + 16);
    return &bench;
}

static float expected_at(const bench *bench, const ktune_gemm_desc *desc, int64_t matrix, int64_t i,
                         int64_t j, float old)
{
    int64_t lda = desc->lda ? desc->lda : desc->trans_a ? desc->m : desc->k;
    int64_t ldb = desc->ldb ? desc->ldb : desc->trans_b ? desc->k : desc->n;
    const float *a = bench->host[0] + matrix * desc->stride_a,
                *b = bench->host[1] +
                     (desc->stride_b == KTUNE_BROADCAST ? 0 : matrix * desc->stride_b);
    double sum = 0;
    for (int64_t p = 0; desc->alpha != 0 && p < desc->k; p++)
        sum += a[desc->trans_a ? p * lda + i : i * lda + p] *
               b[desc->trans_b ? j * ldb + p : p * ldb + j];
    return (float)(desc->alpha * sum + (desc->beta != 0 ? desc->beta * old : 0));
}

/* The inputs are small integers, so the product is exact. What must not be read is NaN. */
static void multiply(bench *bench, ktune_gemm_desc desc, size_t offset, const ktune_plan *plan)
{
    float want[ROOM];
    desc.size = sizeof desc;
    desc.dtype = KTUNE_F32;
    for (int b = 0; b < 3; b++) {
        for (int i = 0; i < ROOM; i++)
            bench->host[b][i] =
                (b < 2 ? desc.alpha : desc.beta) == 0 ? NAN : (float)((i * (b + 3)) % 11 - 5);
        bench->buffers[b].offset = offset;
        OK(ktune_buffer_write(bench->queue, bench->buffers[b], bench->host[b], sizeof want));
    }
    memcpy(want, bench->host[2], sizeof want);
    for (int64_t e = 0; e < (desc.batch ? desc.batch : 1) * desc.m * desc.n; e++) {
        int64_t matrix = e / desc.n / desc.m, i = e / desc.n % desc.m, j = e % desc.n;
        float *cell = &want[matrix * desc.stride_c + i * (desc.ldc ? desc.ldc : desc.n) + j];
        *cell = expected_at(bench, &desc, matrix, i, j, *cell);
    }

    ktune_buffer workspace;
    OK(ktune_buffer_create(bench->device, ktune_plan_workspace_size(plan), &workspace));
    OK(plan ? ktune_launch(plan, bench->queue, bench->buffers, workspace)
            : ktune_gemm(bench->queue, &desc, bench->buffers[0], bench->buffers[1],
                         bench->buffers[2]));
    OK(ktune_buffer_read(bench->queue, bench->host[2], bench->buffers[2], sizeof want));
    ktune_buffer_destroy(bench->device, workspace);
    for (int i = 0; i < ROOM; i++)
        if (bench->host[2][i] != want[i] && !(isnan(want[i]) && isnan(bench->host[2][i])))
            fail_msg("c[%d] is %g, not %g", i, bench->host[2][i], want[i]);
}

static void test_beta_zero_never_reads_c(void **state)
{
    bench *bench = open_bench(state);
    multiply(bench, (ktune_gemm_desc){.m = 33, .n = 17, .k = 31, .alpha = 2}, 0, NULL);
    close_bench(bench);
}

static void test_layouts_factors_and_empty_sizes(void **state)
{
    static const ktune_gemm_desc cases[] = {
        {.m = 33, .n = 17, .k = 31, .alpha = -1, .beta = 0.5},
        {.m = 33, .n = 17, .k = 31, .alpha = 3, .beta = 1}, /* the same plan, with other factors */
        {.m = 31,
         .n = 33,
         .k = 35,
         .trans_a = true,
         .trans_b = true,
         .lda = 37,
         .ldb = 39,
         .ldc = 41,
         .alpha = 1,
         .beta = 2},
        {.m = 9,
         .n = 7,
         .k = 33,
         .batch = 3,
         .stride_a = 301,
         .stride_b = 233,
         .stride_c = 65,
         .alpha = 1},
        {.m = 9,
         .n = 7,
         .k = 33,
         .batch = 2,
         .stride_a = 297,
         .stride_b = KTUNE_BROADCAST,
         .stride_c = 63,
         .alpha = 1},
        {.m = 9, .n = 7, .k = 5, .beta = 2},
        {.m = 9, .n = 7, .k = 0, .alpha = 1},
        {.m = 0, .n = 7, .k = 5, .alpha = 1},
    };
    bench *bench = open_bench(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        multiply(bench, cases[i], 4, NULL);
    close_bench(bench);
}

static void test_a_plan_holds_its_factors_and_alignment(void **state)
{
    bench *bench = open_bench(state);
    ktune_gemm_desc desc = {
        .size = sizeof desc, .dtype = KTUNE_F32, .m = 64, .n = 64, .k = 32, .alpha = 2, .beta = -1};
    ktune_plan *plan;
    ktune_plan_info info = {.size = sizeof info};
    OK(ktune_plan_gemm(bench->device, &desc, &plan));
    OK(ktune_plan_describe(plan, &info));
    assert_int_equal(info.tier, KTUNE_TIER_DEFAULT);
    multiply(bench, desc, 0, plan);
    bench->buffers[1].offset = 4;
    assert_int_equal(ktune_launch(plan, bench->queue, bench->buffers, bench->buffers[2]),
                     KTUNE_INVALID);
    assert_string_equal(ktune_last_error(), "'b' is aligned to 4 bytes, and the plan needs 16");
    ktune_plan_destroy(plan);
    close_bench(bench);
}

static void expect_refusal(bench *bench, ktune_gemm_desc desc, ktune_status status,
                           const char *words)
{
    assert_int_equal(
        ktune_gemm(bench->queue, &desc, bench->buffers[0], bench->buffers[1], bench->buffers[2]),
        status);
    assert_non_null(strstr(ktune_last_error(), words));
}

static void test_bad_descriptors_are_refused_by_name(void **state)
{
#define SIZED .size = sizeof(ktune_gemm_desc), .alpha = 1
    bench *bench = open_bench(state);
    expect_refusal(bench, (ktune_gemm_desc){.dtype = KTUNE_F32}, KTUNE_INVALID, "size is 0");
    expect_refusal(bench, (ktune_gemm_desc){SIZED, .dtype = KTUNE_U8}, KTUNE_UNSUPPORTED, "u8");
    expect_refusal(bench, (ktune_gemm_desc){SIZED, .dtype = KTUNE_F32, .n = -1}, KTUNE_INVALID,
                   "n is -1");
    expect_refusal(bench,
                   (ktune_gemm_desc){SIZED, .dtype = KTUNE_F32, .m = 4, .n = 4, .k = 4, .lda = 3},
                   KTUNE_INVALID, "lda >=");
    expect_refusal(
        bench, (ktune_gemm_desc){SIZED, .dtype = KTUNE_F32, .m = INT64_MAX, .n = INT64_MAX, .k = 2},
        KTUNE_OVER_LIMIT, "64 bits");
    expect_refusal(bench,
                   (ktune_gemm_desc){SIZED, .dtype = KTUNE_F32, .m = 1 << 20, .n = 1 << 20, .k = 1},
                   KTUNE_OVER_LIMIT, "gemm: ");
    close_bench(bench);
}

static void *multiply_often(void *bench)
{
    for (int i = 0; i < 8; i++)
        multiply(bench, (ktune_gemm_desc){.m = 33 + 2 * i, .n = 17, .k = 31, .alpha = 2}, 0, NULL);
    multiply(bench, (ktune_gemm_desc){.m = 127, .n = 127, .k = 127, .alpha = 1}, 0, NULL);
    return NULL;
}

static void test_threads_share_a_device(void **state)
{
    static bench benches[THREADS];
    pthread_t threads[THREADS];
    ktune_queue *own_queues[THREADS]; /* half of the threads share one instead */
    bench *first = open_bench(state);
    for (int i = 0; i < THREADS; i++) {
        benches[i].device = first->device;
        bench *own = &benches[i];
        EQUIP(*own, sizeof *own->host + 16);
        own_queues[i] = benches[i].queue;
        benches[i].queue = i % 2 ? first->queue : own_queues[i];
        assert_int_equal(pthread_create(&threads[i], NULL, multiply_often, &benches[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        benches[i].queue = own_queues[i];
        unequip(&benches[i]);
    }
    close_bench(first);
}

static void test_a_built_in_kernel_runs_by_name_and_forgets_an_earlier_scalar(void **state)
{
    bench *bench = open_bench(state);
    const ktune_size sizes[] = {{"m", 1}, {"n", 1}, {"k", 1}};
    const ktune_buffer buffers[] = {bench->buffers[0], bench->buffers[0], bench->buffers[2], {0}};
    ktune_scalar alpha = {"alpha", &(float){10}};
    ktune_kernel_desc desc = {sizeof desc, "gemm", KTUNE_F32, sizes, 3, &alpha};
    OK(ktune_buffer_write(bench->queue, buffers[0], &(float){2}, sizeof(float)));
    for (int round = 0; round < 3; round++) {
        float result;
        desc.scalar_count = round % 2;
        OK(ktune_run(bench->queue, &desc, buffers));
        OK(ktune_buffer_read(bench->queue, &result, buffers[2], sizeof result));
        assert_float_equal(result, (round % 2 ? 40 : 6), 0);
    }
    desc.scalar_count = 1;
    alpha.name = "m";
    assert_int_equal(ktune_run(bench->queue, &desc, buffers), KTUNE_INVALID);
    desc.size_count = 2;
    assert_int_equal(ktune_run(bench->queue, &desc, buffers), KTUNE_INVALID);
    assert_string_equal(ktune_last_error(), "a shape of gemm needs 'k'");
    close_bench(bench);
}

static void run_backwards(void *calls, void (*task)(void *data, size_t index), void *data,
                          size_t count)
{
    ++*(int *)calls;
    while (count-- > 0)
        task(data, count);
}

static void test_a_bad_table_leaves_the_defaults_and_the_pool_is_the_callers(void **state)
{
    (void)state;
    static bench bench;
    int calls = 0;
    ktune_options options = {.size = sizeof options,
                             .backend = "cpu",
                             .table_text = "ktune-table 1\n",
                             .threads = 3,
                             .parallel_for = run_backwards,
                             .pool = &calls};
    assert_int_equal(ktune_open("cpu0", &options, &bench.device), KTUNE_BAD_TABLE);
    assert_non_null(strstr(ktune_last_error(), "cut short"));
    EQUIP(bench, sizeof *bench.host + 16);
    multiply(&bench, (ktune_gemm_desc){.m = 128, .n = 128, .k = 128, .alpha = 1}, 0, NULL);
    assert_true(calls > 0);
    close_bench(&bench);
}

static void test_a_missing_device_lists_the_others(void **state)
{
    (void)state;
    ktune_device *device;
    assert_int_equal(ktune_open("gpu99", NULL, &device), KTUNE_NOT_FOUND);
    assert_null(device);
    assert_non_null(strstr(ktune_last_error(), "cpu0"));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        ON_EACH(test_beta_zero_never_reads_c),
        ON_EACH(test_layouts_factors_and_empty_sizes),
        ON_EACH(test_a_plan_holds_its_factors_and_alignment),
        ON_EACH(test_bad_descriptors_are_refused_by_name),
        ON_EACH(test_threads_share_a_device),
        ON_EACH(test_a_built_in_kernel_runs_by_name_and_forgets_an_earlier_scalar),
        cmocka_unit_test(test_a_bad_table_leaves_the_defaults_and_the_pool_is_the_callers),
        cmocka_unit_test(test_a_missing_device_lists_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
