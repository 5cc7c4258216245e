/* The cpu backend multiplies f16 activations as integers. Random inputs would not show it if that
 * lost small elements, or if the largest sums overflowed. */
#include "tests/unit/bench.h"

#include <math.h>

#include "backends/dtype.h"
#include "kernels/qgemm/args.h"

enum { N = 37, K = 4500, BLOCK = 256, SCALES = N * ((K + BLOCK - 1) / BLOCK) };

typedef struct operands {
    ktune_dtype type;
    uint8_t codes[N][K];
    uint16_t x[K];
    float y[N];
} operands;

/* Every scale is 1. */
static void multiply(void **state, operands *in)
{
    static uint8_t packed[N * K];
    float scales[SCALES];
    for (size_t i = 0; i < SCALES; i++)
        scales[i] = 1;
    ktune_packed_format format = {sizeof format, in->type, .rank = 2, .sizes = {N, K}};
    if (in->type != KTUNE_TERNARY) {
        format.block[0] = 1;
        format.block[1] = BLOCK;
    }
    ktune_packed_info info = {.size = sizeof info};
    OK(ktune_packed_describe(&format, &info));
    OK(ktune_pack(&format, in->codes, info.value_count, scales, info.scale_count, packed,
                  info.bytes));

    ktune_device *device;
    ktune_queue *queue;
    OK(ktune_open("cpu0", &(ktune_options){sizeof(ktune_options), .backend = *state}, &device));
    OK(ktune_queue_create(device, &queue));
    const ktune_size sizes[] = {{"m", 1},          {"n", N},
                                {"k", K},          {"block_k", BLOCK},
                                {"f32_result", 1}, {"scale_type", QGEMM_SCALE_F32}};
    ktune_kernel_desc desc = {sizeof desc, "qgemm", in->type, sizes, 6};
    OK(ktune_run(queue, &desc, (ktune_buffer[6]){{in->x}, {packed}, {scales}, {in->y}}));
    ktune_queue_destroy(queue);
    ktune_close(device);
}

static const struct {
    ktune_dtype type;
    uint8_t zero, largest;
} types[] = {{KTUNE_Q4F, 0, 0xF8},
             {KTUNE_Q4S, 0, 7},
             {KTUNE_Q2F, 0, 0xFE},
             {KTUNE_E2M1, 0, 7},
             {KTUNE_TERNARY, 1, 2}};

/* Each row of W picks one element, from among far larger ones. */
static void test_no_element_is_rounded(void **state)
{
    static operands in;
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        in.type = types[t].type;
        memset(in.codes, types[t].zero, sizeof in.codes);
        for (size_t p = 0; p < K; p++)
            dtype_store(KTUNE_F16, in.x, p, p % 2 ? 65504 : -3);
        for (size_t row = 0; row < N; row++) {
            in.codes[row][row * 123] = types[t].largest;
            dtype_store(KTUNE_F16, in.x, row * 123, ldexp(row % 3 ? 2047 : -1025, (int)row - 33));
        }
        multiply(state, &in);
        for (size_t row = 0; row < N; row++)
            assert_true(in.y[row] == dtype_decode(in.type, types[t].largest) *
                                         dtype_load(KTUNE_F16, in.x, row * 123));
    }
}

static void test_the_largest_sums_fit(void **state)
{
    static operands in;
    const double peaks[] = {65504, -65504, 2031, -2031, 0x1p-24, INFINITY};
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        for (size_t i = 0; i < sizeof peaks / sizeof *peaks; i++) {
            in.type = types[t].type;
            memset(in.codes, types[t].largest, sizeof in.codes);
            for (size_t p = 0; p < K; p++)
                dtype_store(KTUNE_F16, in.x, p, peaks[i]);
            multiply(state, &in);
            double sum = K * dtype_decode(in.type, types[t].largest) * peaks[i];
            for (size_t row = 0; row < N; row++)
                assert_true(in.y[row] == sum || fabs(in.y[row] / sum - 1) < 1e-5);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON(test_no_element_is_rounded, "cpu"),
                                       ON(test_the_largest_sums_fit, "cpu")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
