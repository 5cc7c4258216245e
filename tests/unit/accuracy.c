/* GEMM in f32 is as accurate as a chain of FMAs, and keeps IEEE 754's special values. On Hopper
 * these products are large enough for the matrix units, which take each f32 as three bf16. On
 * opencl they run the variant that does so portably, and are small, since PoCL emulates the units.
 */
#include <float.h>
#include <math.h>

#include "tests/unit/forced.h"

enum { SAMPLES = 2048, DEEPEST = 65536 };

static const char split_table[] =
    "ktune-table 1\nanywhere\nbackend opencl\nkernel gemm\ndtype f32\n"
    "config 0 split 0000000000000000 FILL=2 BLOCK_M=32 BLOCK_N=32 BLOCK_K=16\nend\n";

static bool is_split(void **state)
{
    return strcmp(*state, "opencl") == 0;
}

static size_t side_for(void **state)
{
    return is_split(state) ? 64 : 512;
}

typedef struct product {
    int64_t m, n, k;
    float *a, *b, *c;
} product;

typedef float distribution(void);

static float normal(void)
{
    return (float)(sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()));
}

static float positive(void)
{
    return fabsf(normal());
}

static float wide(void)
{
    return normal() * exp2f((float)(60 * drand48() - 30));
}

static float sign(void)
{
    return copysignf(1, normal());
}

static product draw(int64_t side, int64_t k, distribution *for_a, distribution *for_b)
{
    product drawn = {side,
                     side,
                     k,
                     test_calloc((size_t)(side * k), sizeof(float)),
                     test_calloc((size_t)(side * k), sizeof(float)),
                     test_calloc((size_t)(side * side), sizeof(float))};
    for (int64_t i = 0; i < side * k; i++) {
        drawn.a[i] = for_a();
        drawn.b[i] = for_b ? for_b() : (float)(i / k == i % k);
    }
    return drawn;
}

static void discard(product product)
{
    test_free(product.a);
    test_free(product.b);
    test_free(product.c);
}

static void multiply(void **state, const product *product)
{
    ktune_device *device =
        open_test_device(state, (ktune_options){.table_text = is_split(state) ? split_table : NULL,
                                                .without_shipped_tables = true});
    ktune_queue *queue;
    ktune_gemm_desc desc = {.size = sizeof desc,
                            .dtype = KTUNE_F32,
                            .trans_b = true,
                            .m = product->m,
                            .n = product->n,
                            .k = product->k,
                            .alpha = 1};
    if (is_split(state)) {
        ktune_plan *plan;
        OK(ktune_plan_gemm(device, &desc, &plan));
        expect_variant(plan, "split");
        ktune_plan_destroy(plan);
    }
    OK(ktune_queue_create(device, &queue));
    OK(ktune_gemm_on_host(&queue, 1, &desc, product->a, product->b, product->c, NULL));
    ktune_queue_destroy(queue);
    ktune_close(device);
}

static void expect_accuracy(void **state, int64_t side, int64_t k, distribution *distribution)
{
    product product = draw(side, k, distribution, distribution);
    double own = 0, chained = 0;
    multiply(state, &product);
    for (int sample = 0; sample < SAMPLES; sample++) {
        int64_t row = lrand48() % side, column = lrand48() % side;
        const float *a = product.a + row * k, *b = product.b + column * k;
        double exact = 0, size = 0;
        float chain = 0;
        for (int64_t i = 0; i < k; i++) {
            exact += (double)a[i] * b[i];
            size += fabs((double)a[i] * b[i]);
            chain = fmaf(a[i], b[i], chain);
        }
        own += pow((product.c[row * side + column] - exact) / size, 2);
        chained += pow((chain - exact) / size, 2);
    }
    discard(product);
    assert_true(sqrt(own) <= 1.25 * sqrt(chained));
}

static void is_as_accurate_as_fmas(void **state)
{
    distribution *const distributions[] = {normal, positive, wide};
    for (size_t i = 0; i < sizeof distributions / sizeof *distributions; i++) {
        expect_accuracy(state, (int64_t)side_for(state), 256, distributions[i]);
        expect_accuracy(state, is_split(state) ? 32 : 128, 4096, distributions[i]);
        if (getenv("KTUNE_TEST_DEVICE"))
            expect_accuracy(state, 256, DEEPEST, distributions[i]);
    }
}

static void leaves_any_float_as_it_is_times_the_identity(void **state)
{
    static const float scales[] = {1, 1e-36F, 1e-41F, 1e30F};
    const size_t side = side_for(state);
    product product = draw((int64_t)side, (int64_t)side, normal, NULL);
    for (size_t i = 0; i < side * side; i++)
        product.a[i] = i % 1001 == 0 ? FLT_MAX : product.a[i] * scales[i / side % 4];
    multiply(state, &product);
    size_t changed = 0;
    for (size_t i = 0; i < side * side; i++)
        changed += product.c[i] != product.a[i];
    discard(product);
    assert_int_equal(changed, 0);
}

/* Row 9 has terms that overflow a part's sum, and then cancel. */
static void puts_infinities_and_nans_where_they_belong(void **state)
{
    const size_t side = side_for(state);
    product product = draw((int64_t)side, (int64_t)side, normal, sign);
    float(*a)[side] = (float(*)[side])product.a, (*b)[side] = (float(*)[side])product.b;
    a[3][5] = INFINITY;
    a[side * 2 / 5][side - 1] = -INFINITY;
    a[side * 3 / 5][0] = NAN;
    b[side / 7][side / 5] = INFINITY;
    for (size_t i = 0; i < side; i++)
        a[9][i] = i == 1 || i == side * 4 / 5 ? 0x1p100F : 0;
    multiply(state, &product);
    size_t wrong = 0;
    for (size_t i = 0; i < side * side; i++) {
        double exact = 0, own = product.c[i];
        for (size_t depth = 0; depth < side; depth++)
            exact += (double)a[i / side][depth] * b[i % side][depth];
        wrong += isnan(exact) ? !isnan(own) : own != exact && !(fabs(own - exact) < 1e-2);
    }
    discard(product);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON(is_as_accurate_as_fmas, "cpu"),
                                       ON(is_as_accurate_as_fmas, "opencl"),
                                       ON(leaves_any_float_as_it_is_times_the_identity, "cpu"),
                                       ON(leaves_any_float_as_it_is_times_the_identity, "opencl"),
                                       ON(puts_infinities_and_nans_where_they_belong, "cpu"),
                                       ON(puts_infinities_and_nans_where_they_belong, "opencl")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
