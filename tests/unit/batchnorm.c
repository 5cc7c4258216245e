/* What `ktune check` leaves out of batchnorm: layouts, work in place, data far from 0, formats as
 * the host packs them, and errors. */
#include <math.h>

#include "tests/unit/bench.h"
#include "tuner/measure/arrays.h"

enum { ROOM = 4096, MAX_CHANNELS = 16 };
enum { X, SCALE, BIAS, MEAN, VARIANCE, Y, BUFFERS };

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[BUFFERS];
    float values[BUFFERS][ROOM];
    ktune_batchnorm_desc desc;
} bench;

static bench *open_bench(void **state)
{
    static bench bench;
    bench.device = open_test_device(state, (ktune_options){0});
    EQUIP(bench, sizeof *bench.values);
    bench.desc = (ktune_batchnorm_desc){sizeof bench.desc, KTUNE_F32, .epsilon = 0.01};
    return &bench;
}

static void fill(bench *bench, float middle)
{
    for (size_t buffer = 0; buffer < Y; buffer++) {
        float shift = buffer == X
        || buffer == MEAN ? middle : buffer == VARIANCE ? 1 : 0;
        for (size_t i = 0; i < ROOM; i++)
            bench->values[buffer][i] = shift + sinf((float)(i * i % 1009 + buffer));
        OK(ktune_buffer_write(bench->queue, bench->buffers[buffer], bench->values[buffer],
                              sizeof bench->values[buffer]));
    }
}

static ktune_status call(const bench *bench, const ktune_tensor *x, const ktune_tensor *y)
{
    const ktune_buffer *buffers = bench->buffers;
    return ktune_batchnorm(bench->queue, &bench->desc, x, buffers[SCALE], buffers[BIAS],
                           buffers[MEAN], buffers[VARIANCE], y);
}

static void plan_and_launch(const bench *bench, const ktune_tensor *x, const ktune_tensor *y)
{
    const ktune_buffer *own = bench->buffers;
    const ktune_buffer buffers[] = {x->buffer,     own[SCALE], own[BIAS], own[MEAN],
                                    own[VARIANCE], y->buffer,  own[MEAN], own[VARIANCE]};
    ktune_plan *plan;
    ktune_buffer workspace;
    OK(ktune_plan_batchnorm(bench->device, &bench->desc, x, y, &plan));
    OK(ktune_buffer_create(bench->device, ktune_plan_workspace_size(plan) + 1, &workspace));
    OK(ktune_launch(plan, bench->queue, buffers, workspace));
    OK(ktune_queue_wait(bench->queue));
    ktune_buffer_destroy(bench->device, workspace);
    ktune_plan_destroy(plan);
}

static size_t channel_of(const array *shape, int64_t index)
{
    int64_t plane = array_count(shape) / shape->sizes[0] / shape->sizes[1];
    return (size_t)(index / plane % shape->sizes[1]);
}

static void measure(const bench *bench, const array *shape, double *means, double *variances)
{
    double share = (double)shape->sizes[1] / (double)array_count(shape);
    for (int64_t i = 0; i < array_count(shape); i++)
        means[channel_of(shape, i)] += bench->values[X][array_element(shape, i)] * share;
    for (int64_t i = 0; i < array_count(shape); i++) {
        double gap = bench->values[X][array_element(shape, i)] - means[channel_of(shape, i)];
        variances[channel_of(shape, i)] += gap * gap * share;
    }
}

static void verify_running(const bench *bench, size_t buffer, const double *fresh, size_t count,
                           double tolerance)
{
    float got[MAX_CHANNELS];
    double kept = bench->desc.running_mean.handle ? bench->desc.momentum : 1;
    OK(ktune_buffer_read(bench->queue, got, bench->buffers[buffer], sizeof got));
    for (size_t i = 0; i < count; i++)
        assert_true(fabs(got[i] - bench->values[buffer][i] * kept - fresh[i] * (1 - kept)) <=
                    tolerance);
}

/* The bench's values are the numbers that x stands for. */
static void try(bench *bench, const array *shape, size_t result, bool by_plan, double tolerance)
{
    ktune_tensor x = array_tensor(shape, bench->buffers[X]);
    ktune_tensor y = array_tensor(shape, bench->buffers[result]);
    if (by_plan)
        plan_and_launch(bench, &x, &y);
    else
        OK(call(bench, &x, &y));
    OK(ktune_buffer_read(bench->queue, bench->values[Y], y.buffer, sizeof bench->values[Y]));

    double means[MAX_CHANNELS] = {0}, variances[MAX_CHANNELS] = {0};
    measure(bench, shape, means, variances);
    for (int64_t i = 0; i < array_count(shape); i++) {
        size_t c = channel_of(shape, i), at = (size_t)array_element(shape, i);
        double mean = bench->desc.training ? means[c] : bench->values[MEAN][c];
        double variance = bench->desc.training ? variances[c] : bench->values[VARIANCE][c];
        double normal = (bench->values[X][at] - mean) / sqrt(variance + bench->desc.epsilon);
        double expected = normal * bench->values[SCALE][c] + bench->values[BIAS][c];
        if (!(fabs(bench->values[Y][at] - expected) <= tolerance))
            fail_msg("y[%zu] is %.9g, not %.9g", at, bench->values[Y][at], expected);
    }
    verify_running(bench, MEAN, means, (size_t)shape->sizes[1], tolerance);
    verify_running(bench, VARIANCE, variances, (size_t)shape->sizes[1], tolerance);
}

/* A sum of squares in f32 would lose the whole variance here. */
static void test_training_in_place_is_stable_far_from_zero(void **state)
{
    bench *bench = open_bench(state);
    array shape = array_laid_out(array_parse("9 5 7 7"), DENSE);
    bench->desc.training = true;
    bench->desc.momentum = 0.75;
    bench->desc.running_mean = bench->buffers[MEAN];
    bench->desc.running_variance = bench->buffers[VARIANCE];
    for (int by_plan = 0; by_plan < 2; by_plan++) {
        fill(bench, 4000);
        try(bench, &shape, X, by_plan, 2e-3);
    }
    close_bench(bench);
}

static void test_any_rank_and_order_of_axes(void **state)
{
    static const char *const shapes[] = {"7 12", "1 1", "5 1 9", "3 4 1 6", "2 3 4 5 6"};
    static const layout layouts[] = {DENSE, TRANSPOSED, REVERSED, INTERLEAVED};
    bench *bench = open_bench(state);
    fill(bench, 0);
    for (size_t i = 0; i < COUNT_OF(shapes) * 8; i++) {
        array shape = array_laid_out(array_parse(shapes[i / 8]), layouts[i % 4]);
        bench->desc.training = i % 8 >= 4;
        try(bench, &shape, Y, i % 3 == 0, 1e-5);
    }
    ktune_tensor empty = {.rank = 3, .sizes = (int64_t[]){2, 3, 0}};
    OK(call(bench, &empty, &empty));
    close_bench(bench);
}

static void try_packed(bench *bench, ktune_packed_format format, const char *sizes, bool by_plan)
{
    static uint8_t packed[ROOM * sizeof(float)];
    array shape = array_laid_out(array_parse(sizes), DENSE);
    ktune_packed_info info = {sizeof info};
    format.size = sizeof format;
    format.rank = shape.rank;
    memcpy(format.sizes, shape.sizes, sizeof format.sizes);
    fill(bench, 0);
    OK(ktune_packed_describe(&format, &info));
    OK(ktune_quantize(&format, KTUNE_F32, bench->values[X], info.value_count, packed, info.bytes));
    OK(ktune_dequantize(&format, packed, info.bytes, KTUNE_F32, bench->values[X],
                        info.value_count));
    OK(ktune_buffer_write(bench->queue, bench->buffers[X], packed, info.bytes));
    bench->desc.dtype = format.dtype;
    bench->desc.format = &format;
    try(bench, &shape, Y, by_plan, 1e-5);
    bench->desc.format = NULL;
}

/* The first has its scale at an odd address. */
static void test_packed_input(void **state)
{
    bench *bench = open_bench(state);
    for (int by_plan = 0; by_plan < 2; by_plan++) {
        try_packed(bench, (ktune_packed_format){.dtype = KTUNE_BINARY}, "7 7 7 7", by_plan);
        try_packed(bench,
                   (ktune_packed_format){0, KTUNE_Q4S, KTUNE_F16, .axis = 2, .block = {2, 3, 0, 4}},
                   "5 7 6 11", by_plan);
    }
    close_bench(bench);
}

static void test_every_packed_format(void **state)
{
    static const char *const shapes[] = {"9 5", "3 5 7", "3 5 2 9", "4 2 1 1"};
    static const ktune_dtype scale_types[] = {KTUNE_F32, KTUNE_F16, KTUNE_BF16};
    bench *bench = open_bench(state);
    size_t turn = 0;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t rank = array_parse(shapes[i]).rank;
        for (size_t pick = 0; pick < rank * 3 * 6; pick++, turn++) {
            ktune_packed_format format = {0, KTUNE_Q8F + pick % 6, scale_types[turn % 7 % 3],
                                          pick / 6 % 3, pick / 18};
            for (size_t axis = 0; axis < rank; axis++)
                format.block[axis] = (int64_t)(turn * 29 >> 2 * axis) % 4;
            bench->desc.training = turn % 5 < 2;
            try_packed(bench, format, shapes[i], turn % 11 == 0);
        }
        try_packed(bench, (ktune_packed_format){.dtype = KTUNE_TERNARY}, shapes[i], false);
    }
    try_packed(bench, (ktune_packed_format){.dtype = KTUNE_BINARY}, "2 3 4 5 3", false);
    close_bench(bench);
}

static void test_bad_input_is_refused(void **state)
{
    bench *bench = open_bench(state);
    ktune_batchnorm_desc *desc = &bench->desc;
    const int64_t sizes[] = {2, 3, 4};
    ktune_tensor x = { bench->buffers[X], 3, sizes }, y = {bench->buffers[Y], 3, sizes};
    ktune_tensor gapped = {x.buffer, 3, sizes, (int64_t[]){16, 4, 1}};
    ktune_tensor swapped = {y.buffer, 3, sizes, (int64_t[]){12, 1, 3}};
    REFUSED(call(bench, &(ktune_tensor){x.buffer, 1, sizes}, &y), "x is [2]; it must have");
    REFUSED(call(bench, &x, &(ktune_tensor){y.buffer, 2, sizes}),
            "y is [2, 3], but x is [2, 3, 4]");
    REFUSED(call(bench, &gapped, &gapped), "strides [16, 4, 1]; it must have no gaps");
    REFUSED(call(bench, &x, &swapped), "axis 1 has a stride of 4 in x and 1 in y");

    desc->dtype = KTUNE_Q4S;
    REFUSED(call(bench, &x, &y), "the format is NULL");
    desc->format = &(ktune_packed_format){sizeof *desc->format, KTUNE_Q4F, .rank = 3, {2, 3, 4}};
    REFUSED(call(bench, &x, &y), "x is [2, 3, 4] of q4s, but its format is [2, 3, 4] of q4f");
    desc->dtype = KTUNE_Q4F;
    REFUSED(call(bench, &x, &x), "y can't have its buffer");

    *desc = (ktune_batchnorm_desc){sizeof *desc, KTUNE_F32, .running_mean = y.buffer};
    REFUSED(call(bench, &x, &y), "only training");
    desc->training = true;
    REFUSED(call(bench, &x, &y), "'running_variance' is NULL");
    desc->momentum = 2;
    REFUSED(call(bench, &x, &y), "momentum is 2");
    desc->epsilon = NAN;
    REFUSED(call(bench, &x, &y), "epsilon is nan");
    close_bench(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_training_in_place_is_stable_far_from_zero),
        ON_EACH(test_packed_input),
        ON(test_any_rank_and_order_of_axes, "cpu"),
        ON(test_every_packed_format, "cpu"),
        ON(test_bad_input_is_refused, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
