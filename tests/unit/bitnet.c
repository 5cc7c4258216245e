/* ktune_bitgemm and ktune_bitwise. Only the list of variants comes from inside the library. */
#include "tests/unit/forced.h"

enum { A, B, C, OPERANDS, ROOM = 65536, MOST_M = 65, N = 7, LAST_K = 257 };

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[OPERANDS + 1]; /* and a workspace */
} bench;

static bench open_bench(ktune_device *device)
{
    bench bench = {device};
    EQUIP(bench, ROOM);
    return bench;
}

static void write_tensor(const bench *bench, ktune_buffer to, const void *codes, size_t bytes,
                         float scale)
{
    uint8_t tensor[ROOM];
    memcpy(tensor, codes, bytes);
    memcpy(tensor + bytes, &scale, sizeof scale);
    OK(ktune_buffer_write(bench->queue, to, tensor, bytes + sizeof scale));
}

/* ---- bitgemm ---- */

static void expect_product(const bench *bench, const ktune_bitgemm_desc *desc, const int *sums,
                           float scale)
{
    float c[MOST_M * N];
    size_t count = (size_t)(desc->m * desc->n);
    OK(ktune_buffer_read(bench->queue, c, bench->buffers[C], count * sizeof *c));
    for (size_t i = 0; i < count; i++)
        if (c[i] != (float)sums[i] * scale)
            fail_msg("type %d, trans_b %d, k %" PRId64 ": c[%zu] is %g, not %d times %g",
                     desc->dtype, desc->trans_b, desc->k, i, c[i], sums[i], scale);
}

static void test_known_products(void **state)
{
    bench bench = open_bench(open_test_device(state, (ktune_options){0}));
    const ktune_buffer *buffers = bench.buffers;
    ktune_bitgemm_desc desc = {.size = sizeof desc, .dtype = KTUNE_BINARY, .m = 2, .n = 3, .k = 4};
    write_tensor(&bench, buffers[A], "\x2D", 1, 1);
    write_tensor(&bench, buffers[B], "\xAD\x09", 2, 1);
    OK(ktune_bitgemm(bench.queue, &desc, buffers[A], buffers[B], buffers[C]));
    expect_product(&bench, &desc, (int[]){-2, 0, 2, 2, 0, -2}, 1);

    desc =
        (ktune_bitgemm_desc){.size = sizeof desc, .dtype = KTUNE_TERNARY, .m = 2, .n = 2, .k = 3};
    write_tensor(&bench, buffers[A], "\x52\x02", 2, 1.85F);
    write_tensor(&bench, buffers[B], "\x12\x06", 2, 1.75F);
    OK(ktune_bitgemm(bench.queue, &desc, buffers[A], buffers[B], buffers[C]));
    expect_product(&bench, &desc, (int[]){1, 0, -1, -1}, 1.85F * 1.75F);
    close_bench(&bench);
}

static void test_what_the_host_quantizes_is_an_operand(void **state)
{
    static const float numbers[] = {2, -1.5F, 0.5F, -0.25F, 2.5F, -2};
    ktune_packed_format format = {
        .size = sizeof format, .dtype = KTUNE_TERNARY, .rank = 2, .sizes = {2, 3}};
    ktune_bitgemm_desc desc = {
        .size = sizeof desc, .dtype = KTUNE_TERNARY, .trans_b = true, .m = 2, .n = 2, .k = 3};
    uint8_t packed[2 + sizeof(float)];
    bench bench = open_bench(open_test_device(state, (ktune_options){0}));
    OK(ktune_quantize(&format, KTUNE_F32, numbers, COUNT_OF(numbers), packed, sizeof packed));
    OK(ktune_buffer_write(bench.queue, bench.buffers[A], packed, sizeof packed));
    OK(ktune_bitgemm(bench.queue, &desc, bench.buffers[A], bench.buffers[A], bench.buffers[C]));
    expect_product(&bench, &desc, (int[]){2, -1, -1, 2}, 2 * 2);
    close_bench(&bench);
}

static int value_at(ktune_dtype type, const uint8_t *codes, size_t i)
{
    if (type == KTUNE_BINARY)
        return codes[i / 8] >> i % 8 & 1 ? 1 : -1;
    return (int[]){-1, 0, 1, 0}[codes[i / 4] >> i % 4 * 2 & 3];
}

/* The bits past the last code are random too. */
static void write_random(const bench *bench, ktune_buffer to, ktune_dtype type, size_t count,
                         float scale, uint8_t *out_codes)
{
    size_t bytes = (count * (type == KTUNE_BINARY ? 1 : 2) + 7) / 8;
    for (size_t i = 0; i < bytes; i++)
        out_codes[i] = (uint8_t)random();
    write_tensor(bench, to, out_codes, bytes, scale);
}

/* By a plan, which must be of that variant. A and B begin `skew` bytes into their buffers. */
static void try_product(const bench *bench, ktune_bitgemm_desc desc, size_t skew,
                        const char *variant)
{
    const ktune_buffer buffers[] = {buffer_at(bench->buffers[A], skew),
                                    buffer_at(bench->buffers[B], skew), bench->buffers[C]};
    uint8_t a[MOST_M * LAST_K], b[N * LAST_K];
    size_t m = (size_t)desc.m, k = (size_t)desc.k;
    write_random(bench, buffers[A], desc.dtype, m * k, 0.25F, a);
    write_random(bench, buffers[B], desc.dtype, N * k, 3, b);
    int sums[MOST_M * N] = {0};
    for (size_t i = 0; i < m * N; i++)
        for (size_t p = 0; p < k; p++)
            sums[i] += value_at(desc.dtype, a, i / N * k + p) *
                       value_at(desc.dtype, b, desc.trans_b ? i % N * k + p : p * N + i % N);

    ktune_plan *plan;
    desc.alignment = skew;
    OK(ktune_plan_bitgemm(bench->device, &desc, &plan));
    expect_variant(plan, variant);
    assert_in_range(ktune_plan_workspace_size(plan), 0, ROOM);
    OK(ktune_launch(plan, bench->queue, buffers, bench->buffers[OPERANDS]));
    expect_product(bench, &desc, sums, 0.75F);
    ktune_plan_destroy(plan);
}

static void try_every_k(void **state, const target *target, const kernel *kernel,
                        const variant *variant)
{
    bench bench = open_bench(open_forcing(state, target, kernel, variant));
    /* The fewest rows that every variant on that kind of device takes. */
    int64_t m = target->is_gpu ? MOST_M : 5;
    ktune_bitgemm_desc desc = {.size = sizeof desc, .dtype = kernel->dtype, .m = m, .n = N};
    for (int trans_b = 0; trans_b < 2; trans_b++) {
        desc.trans_b = trans_b;
        for (desc.k = 1; desc.k <= LAST_K; desc.k++)
            try_product(&bench, desc, 0, variant->name);
        desc.k = 256;
        try_product(&bench, desc, 1, variant->name);
    }
    close_bench(&bench);
}

static void test_every_variant_is_exact_at_every_k(void **state)
{
    bench bench = open_bench(open_test_device(state, (ktune_options){0}));
    for (ktune_dtype type = KTUNE_BINARY; type <= KTUNE_TERNARY; type++) {
        const catalog_kernel *found;
        OK(device_find_kernel(bench.device, "bitgemm", type, &found));
        for (size_t i = 0; i < found->kernel->variant_count; i++) {
            if (found->usable >> i & 1) {
                print_message("%s\n", found->kernel->variants[i].name);
                try_every_k(state, &bench.device->context->target, found->kernel,
                            &found->kernel->variants[i]);
            }
        }
    }
    close_bench(&bench);
}

/* ---- bitwise ---- */

static void expect_tensor(const bench *bench, ktune_buffer buffer, const void *codes, size_t bytes,
                          float scale)
{
    uint8_t tensor[ROOM];
    OK(ktune_buffer_read(bench->queue, tensor, buffer, bytes + sizeof scale));
    assert_memory_equal(tensor, codes, bytes);
    assert_memory_equal(tensor + bytes, &scale, sizeof scale);
}

static void test_known_logic(void **state)
{
    static const uint8_t results[] = {
        [KTUNE_BIT_AND] = 1, [KTUNE_BIT_OR] = 7, [KTUNE_BIT_XOR] = 6, [KTUNE_BIT_NAND] = 14};
    bench bench = open_bench(open_test_device(state, (ktune_options){0}));
    const ktune_buffer *buffers = bench.buffers;
    ktune_bitwise_desc desc = {.size = sizeof desc, .n = 4};
    write_tensor(&bench, buffers[A], "\x05", 1, 1);
    write_tensor(&bench, buffers[B], "\x03", 1, 4);
    for (desc.op = KTUNE_BIT_AND; desc.op <= KTUNE_BIT_NAND; desc.op++) {
        OK(ktune_bitwise(bench.queue, &desc, buffers[A], buffers[B], buffers[C]));
        expect_tensor(&bench, buffers[C], &results[desc.op], 1, 2.5F);
    }
    close_bench(&bench);
}

static void test_logic_in_place_at_any_alignment(void **state)
{
    enum { BYTES = 1003 };
    bench bench = open_bench(open_test_device(state, (ktune_options){0}));
    ktune_bitwise_desc desc = {.size = sizeof desc, .op = KTUNE_BIT_NAND, .n = 8 * BYTES - 3};
    for (desc.alignment = 0; desc.alignment < 2; desc.alignment++) {
        uint8_t a[BYTES], b[BYTES];
        const ktune_buffer in_place = buffer_at(bench.buffers[A], desc.alignment);
        write_random(&bench, in_place, KTUNE_BINARY, (size_t)desc.n, 2, a);
        write_random(&bench, bench.buffers[B], KTUNE_BINARY, (size_t)desc.n, 3, b);
        for (size_t i = 0; i < BYTES; i++)
            a[i] = (uint8_t) ~(a[i] & b[i]);
        a[BYTES - 1] &= 0xFF >> 3;
        ktune_plan *plan;
        OK(ktune_plan_bitwise(bench.device, &desc, &plan));
        OK(ktune_launch(plan, bench.queue, (ktune_buffer[]){in_place, bench.buffers[B], in_place},
                        (ktune_buffer){0}));
        expect_tensor(&bench, in_place, a, BYTES, 2.5F);
        ktune_plan_destroy(plan);
    }
    close_bench(&bench);
}

/* ---- Errors ---- */

static void expect_refusal(ktune_status status, const char *message)
{
    if (status == KTUNE_OK || !strstr(ktune_last_error(), message))
        fail_msg("'%s' lacks '%s'", status == KTUNE_OK ? "" : ktune_last_error(), message);
}

static void test_bad_calls_are_refused(void **state)
{
    static const struct {
        ktune_bitgemm_desc desc;
        const char *message;
    } products[] = {
        {{.dtype = KTUNE_Q2S, .m = 1, .n = 1, .k = 1}, "no bitgemm in q2s"},
        {{.dtype = KTUNE_BINARY, .m = 1, .n = -2, .k = 1}, "n is -2"},
        {{.dtype = KTUNE_BINARY, .m = 1, .n = 1, .k = (1 << 24) + 1}, "k <= 2 ** 24"},
        {{.dtype = KTUNE_BINARY, .m = 1, .n = 1, .k = 0}, "'b' is NULL"},
    };
    bench bench = open_bench(open_test_device(state, (ktune_options){0}));
    const ktune_buffer some = bench.buffers[A], none = {0};
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        ktune_bitgemm_desc desc = products[i].desc;
        desc.size = sizeof desc;
        expect_refusal(ktune_bitgemm(bench.queue, &desc, some, none, some), products[i].message);
    }
    ktune_bitwise_desc desc = {.size = sizeof desc, .op = KTUNE_BIT_NAND + 1};
    expect_refusal(ktune_bitwise(bench.queue, &desc, some, some, some), "4 is not a ktune_bit_op");
    desc.op = KTUNE_BIT_OR;
    expect_refusal(ktune_bitwise(bench.queue, &desc, some, some, none), "'c' is NULL");
    close_bench(&bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_known_products),
        ON(test_what_the_host_quantizes_is_an_operand, "cpu"),
        ON_EACH(test_every_variant_is_exact_at_every_k),
        ON_EACH(test_known_logic),
        ON_EACH(test_logic_in_place_at_any_alignment),
        ON(test_bad_calls_are_refused, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
