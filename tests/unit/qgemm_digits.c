/* Some variants multiply f16 activations as integers. Random inputs would not show it if that lost
 * small elements, or if the largest sums overflowed. */
#include <math.h>

#include "generated/qgemm_args.h"

#include "tests/unit/forced.h"

enum { N = 37, K = 4544, BLOCK = 256, SCALES = N * ((K + BLOCK - 1) / BLOCK) };
enum { X, VALUES, ONES, Y, OPERANDS = 6, ROOM = N * K };

static const struct codes {
    ktune_dtype type;
    uint8_t zero, largest;
} types[] = {{KTUNE_Q4F, 0, 0xF8},
             {KTUNE_Q4S, 0, 7},
             {KTUNE_Q2F, 0, 0xFE},
             {KTUNE_E2M1, 0, 7},
             {KTUNE_TERNARY, 1, 2}};

typedef struct product {
    const struct codes *of;
    ktune_queue *queue;
    ktune_plan *plan;
    ktune_buffer buffers[OPERANDS], workspace;
    uint8_t codes[N][K];
    uint16_t x[K];
    float y[N];
} product;

/* Every scale is 1. */
static void multiply(product *in)
{
    static uint8_t packed[ROOM];
    float scales[SCALES];
    for (size_t i = 0; i < SCALES; i++)
        scales[i] = 1;
    ktune_packed_format format = {sizeof format, in->of->type, .rank = 2, .sizes = {N, K}};
    if (format.dtype != KTUNE_TERNARY) {
        format.block[0] = 1;
        format.block[1] = BLOCK;
    }
    ktune_packed_info info = {.size = sizeof info};
    OK(ktune_packed_describe(&format, &info));
    OK(ktune_pack(&format, in->codes, info.value_count, scales, info.scale_count, packed,
                  info.bytes));
    OK(ktune_buffer_write(in->queue, in->buffers[X], in->x, sizeof in->x));
    OK(ktune_buffer_write(in->queue, in->buffers[VALUES], packed, info.bytes));
    OK(ktune_buffer_write(in->queue, in->buffers[ONES], scales, sizeof scales));
    OK(ktune_launch(in->plan, in->queue, in->buffers, in->workspace));
    OK(ktune_buffer_read(in->queue, in->y, in->buffers[Y], sizeof in->y));
}

/* Each row of W picks one element, from among far larger ones. */
static void expect_no_rounding(product *in)
{
    memset(in->codes, in->of->zero, sizeof in->codes);
    for (size_t p = 0; p < K; p++)
        dtype_store(KTUNE_F16, in->x, p, p % 2 ? 65504 : -3);
    for (size_t row = 0; row < N; row++) {
        in->codes[row][row * 123] = in->of->largest;
        dtype_store(KTUNE_F16, in->x, row * 123, ldexp(row % 3 ? 2047 : -1025, (int)row - 33));
    }
    multiply(in);
    for (size_t row = 0; row < N; row++)
        assert_true(in->y[row] == dtype_decode(in->of->type, in->of->largest) *
                                      dtype_load(KTUNE_F16, in->x, row * 123));
}

static void expect_the_largest_sums_to_fit(product *in)
{
    const double peaks[] = {65504, -65504, 2031, -2031, 0x1p-24, INFINITY};
    memset(in->codes, in->of->largest, sizeof in->codes);
    for (size_t i = 0; i < COUNT_OF(peaks); i++) {
        for (size_t p = 0; p < K; p++)
            dtype_store(KTUNE_F16, in->x, p, peaks[i]);
        multiply(in);
        double sum = K * dtype_decode(in->of->type, in->of->largest) * peaks[i];
        for (size_t row = 0; row < N; row++)
            assert_true(in->y[row] == sum || fabs(in->y[row] / sum - 1) < 1e-5);
    }
}

static void try_variant(ktune_device *device, const struct codes *codes, const char *name)
{
    static product in;
    const ktune_size sizes[] = {{"m", 1},          {"n", N},
                                {"k", K},          {"block_k", BLOCK},
                                {"f32_result", 1}, {"scale_type", QGEMM_SCALE_TYPE_F32}};
    ktune_kernel_desc desc = {sizeof desc, "qgemm", codes->type, sizes, COUNT_OF(sizes)};
    in.of = codes;
    OK(ktune_plan_kernel(device, &desc, &in.plan));
    expect_variant(in.plan, name);
    OK(ktune_queue_create(device, &in.queue));
    OK(ktune_buffer_create(device, ktune_plan_workspace_size(in.plan), &in.workspace));
    for (size_t i = X; i <= Y; i++)
        OK(ktune_buffer_create(device, ROOM, &in.buffers[i]));

    expect_no_rounding(&in);
    expect_the_largest_sums_to_fit(&in);

    ktune_plan_destroy(in.plan);
    ktune_queue_destroy(in.queue);
    for (size_t i = X; i <= Y; i++)
        ktune_buffer_destroy(device, in.buffers[i]);
    ktune_buffer_destroy(device, in.workspace);
    ktune_close(device);
}

static void test_digits_lose_nothing(void **state)
{
    ktune_device *device = open_test_device(state, (ktune_options){0});
    size_t tried = 0;
    for (const struct codes *codes = types; codes < types + COUNT_OF(types); codes++) {
        const catalog_kernel *found;
        OK(device_find_kernel(device, "qgemm", codes->type, &found));
        for (size_t i = 0; i < found->kernel->variant_count; i++) {
            const variant *variant = &found->kernel->variants[i];
            if (!(found->usable >> i & 1) || !strstr(variant->name, "digits"))
                continue;
            try_variant(open_forcing(state, &device->context->target, found->kernel, variant),
                        codes, variant->name);
            tried++;
        }
    }
    ktune_close(device);
    if (tried == 0)
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EACH(test_digits_lose_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
