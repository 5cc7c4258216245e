#include "tuner/measure/product.h"

#include <math.h>

#include "backends/dtype.h"
#include "backends/support/status.h"

enum { MARGIN = 3 };

const product edge_products[] = {
    {"5", "5", ""},
    {"5", "5 3", "3"},
    {"4 5", "5", "4"},
    {"4 5", "5 3", "4 3"},
    {"4 5", "2 5 3", "2 4 3"},
    {"2 4 5", "5 3", "2 4 3"},
    {"2 4 5", "2 5 3", "2 4 3"},
    {"2 4 5", "5", "2 4"},
    {"5", "2 5 3", "2 3"},
    {"2 3 4 5", "2 3 5 2", "2 3 4 2"},
    {"2 1 4 5", "3 5 2", "2 3 4 2"},
    {"2 3 2 3", "2 1 3 2", "2 3 2 2"},
    {"2 3 4 5", "5", "2 3 4"},
    {"2 1 2 1 1 2 2 3", "2 1 2 1 1 3 2", "2 2 2 2 1 2 2 2"},
    {"1", "1", ""},
    {"1 1", "1 1", "1 1"},
    {"4 1", "1 3", "4 3"},
    {"3 1 5", "5 4", "3 1 4"},
    {"4 5", "3 5 1", "3 4 1"},
    {"3 1 5", "3 5 1", "3 1 1"},
    {"3 1 5", "3 5 4", "3 1 4"},
    {"1 4 5", "1 5 3", "1 4 3"},
    {"0", "0", ""},
    {"0", "2 0 3", "2 3"},
    {"4 0", "0", "4"},
    {"2 4 0", "0 3", "2 4 3"},
    {"0 5", "5 3", "0 3"},
    {"5", "5 0", "0"},
    {"0 4 5", "1 5 3", "0 4 3"},
};
const size_t edge_product_count = COUNT_OF(edge_products);

ktune_status product_create_buffers(product_bench *bench)
{
    for (int i = 0; i < TENSORS; i++)
        TRY(ktune_buffer_create(bench->device, sizeof bench->values[i], &bench->buffers[i]));
    return KTUNE_OK;
}

static ktune_dtype type_of(const product_bench *bench, int operand)
{
    return operand == RESULT && bench->desc.f32_result ? KTUNE_F32 : bench->desc.dtype;
}

static ktune_status upload(product_bench *bench, int operand, const char *sizes, layout layout)
{
    const array *array = &bench->arrays[operand];
    double *values = bench->values[operand], stored[PRODUCT_ROOM];
    bench->arrays[operand] = array_laid_out(array_parse(sizes), layout);
    size_t count = (size_t)array->extent + MARGIN;
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    bool is_read = (operand == RESULT ? bench->desc.beta : bench->desc.alpha) != 0;
    for (int64_t i = 0; is_read && i < array_count(array); i++)
        values[array_element(array, i)] = (double)((i * i / 3 + i * (operand + 2)) % 7 - 3);
    ktune_dtype type = type_of(bench, operand);
    for (size_t i = 0; i < count; i++)
        dtype_store(type, stored, i, values[i]);
    return ktune_buffer_write(bench->queue, bench->buffers[operand], stored,
                              count * dtypes[type].size);
}

static double sum_at(const product_bench *bench, int64_t index)
{
    const array *a = &bench->arrays[FACTOR_A], *b = &bench->arrays[FACTOR_B];
    const array *c = &bench->arrays[RESULT];
    size_t a_axes = a->rank > 1 ? 2 : 1, b_axes = b->rank > 1 ? 2 : 1;
    int64_t m = a->rank > 1 ? a->sizes[a->rank - 2] : 1;
    int64_t n = b->rank > 1 ? b->sizes[b->rank - 1] : 1;
    size_t outer = c->rank + 2 - a_axes - b_axes;
    int64_t in_a = array_position(a, a->rank - a_axes, c, outer, index / n / m) +
                   index / n % m * a->strides[a->rank - a_axes];
    int64_t in_b = array_position(b, b->rank - b_axes, c, outer, index / n / m) +
                   index % n * b->strides[b->rank - 1];
    double sum = 0;
    for (int64_t k = 0; bench->desc.alpha != 0 && k < a->sizes[a->rank - 1]; k++)
        sum += bench->values[FACTOR_A][in_a + k * a->strides[a->rank - 1]] *
               bench->values[FACTOR_B][in_b + k * b->strides[b->rank - b_axes]];
    return sum;
}

ktune_status product_set_up(product_bench *bench, const product *product)
{
    TRY(upload(bench, FACTOR_A, product->a, product->layouts[FACTOR_A]));
    TRY(upload(bench, FACTOR_B, product->b, product->layouts[FACTOR_B]));
    TRY(upload(bench, RESULT, product->c, product->layouts[RESULT]));
    const array *c = &bench->arrays[RESULT];
    for (int64_t i = 0; i < array_count(c); i++) {
        double *cell = &bench->values[RESULT][array_element(c, i)];
        *cell = bench->desc.alpha * sum_at(bench, i) +
                (bench->desc.beta != 0 ? bench->desc.beta * *cell : 0);
    }
    return KTUNE_OK;
}

ktune_status product_verify(product_bench *bench)
{
    double stored[PRODUCT_ROOM];
    ktune_dtype type = type_of(bench, RESULT);
    size_t count = (size_t)bench->arrays[RESULT].extent + MARGIN;
    TRY(ktune_buffer_read(bench->queue, stored, bench->buffers[RESULT], count * dtypes[type].size));
    for (size_t i = 0; i < count; i++) {
        double got = dtype_load(type, stored, i), want = bench->values[RESULT][i];
        if (got != want && !(isnan(got) && isnan(want)))
            return fail(KTUNE_DRIVER_ERROR, "c[%zu] is %g, not %g", i, got, want);
    }
    return KTUNE_OK;
}

ktune_status product_launch_once(product_bench *bench, ktune_plan *plan,
                                 const ktune_buffer *buffers)
{
    ktune_buffer workspace = {0};
    ktune_status status =
        ktune_buffer_create(bench->device, ktune_plan_workspace_size(plan), &workspace);
    status = status ? status : ktune_launch(plan, bench->queue, buffers, workspace);
    status = status ? status : ktune_queue_wait(bench->queue);
    ktune_buffer_destroy(bench->device, workspace);
    ktune_plan_destroy(plan);
    return status;
}

ktune_status product_try(product_bench *bench, const product *product, bool by_plan)
{
    TRY(product_set_up(bench, product));
    ktune_tensor tensors[TENSORS];
    for (int i = 0; i < TENSORS; i++)
        tensors[i] =
            array_tensor(&bench->arrays[i], by_plan ? (ktune_buffer){0} : bench->buffers[i]);
    if (by_plan) {
        ktune_plan *plan;
        TRY(ktune_plan_matmul(bench->device, &bench->desc, &tensors[0], &tensors[1], &tensors[2],
                              &plan));
        TRY(product_launch_once(bench, plan, bench->buffers));
    } else {
        TRY(ktune_matmul(bench->queue, &bench->desc, &tensors[0], &tensors[1], &tensors[2]));
    }
    return product_verify(bench);
}

/* The factors and the form of the call take turns. Their cycle, like the step through the layouts,
 * shares no factor with the number of layouts. */
ktune_status product_check(product_bench *bench, size_t index, size_t count, progress *progress)
{
    enum { STEP = 83 };
    static const char *const names[LAYOUTS] = {"dense",       "transposed",  "padded",
                                               "reversed",    "interleaved", "spaced",
                                               "overlapping", "repeated"};
    static const struct {
        double alpha, beta;
        bool by_plan;
    } turns[] = {{2, 0}, {1, -1, true}, {1, 0, true}, {-1, 2}, {0, 3}};
    product product = edge_products[index];
    for (size_t n = index * count; n < (index + 1) * count; n++) {
        size_t code = n * STEP % PRODUCT_LAYOUTS, turn = n % COUNT_OF(turns);
        product.layouts[FACTOR_A] = code % LAYOUTS;
        product.layouts[FACTOR_B] = code / LAYOUTS % LAYOUTS;
        product.layouts[RESULT] = code / LAYOUTS / LAYOUTS;
        bench->desc.alpha = turns[turn].alpha;
        bench->desc.beta = turns[turn].beta;
        progress_begin(progress, STEP_LAUNCH);
        ktune_status status = product_try(bench, &product, turns[turn].by_plan);
        if (status != KTUNE_OK)
            return fail(status, "with A %s, B %s and C %s: %s", names[product.layouts[FACTOR_A]],
                        names[product.layouts[FACTOR_B]], names[product.layouts[RESULT]],
                        ktune_last_error());
    }
    return KTUNE_OK;
}
