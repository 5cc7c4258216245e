/* The public calls for convolution. Elements are small whole numbers, so results are exact. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/support/status.h"
#include "tests/unit/bench.h"

enum { X, W, Y, BIAS, BUFFERS };
enum { MOST_ELEMENTS = 1 << 14, SENTINEL = 777 };

typedef struct layer {
    int64_t sizes[3][4];
    ktune_conv2d_desc desc;
    bool has_bias;
    bool is_last[3]; /* the tensor is channels-last */
    size_t skew;     /* elements by which every buffer is misaligned */
} layer;

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[BUFFERS];
    double values[BUFFERS][MOST_ELEMENTS], stored[MOST_ELEMENTS];
} bench;

static bench *open_bench(void **state)
{
    static bench bench;
    bench.device = open_test_device(state, (ktune_options){0});
    EQUIP(bench, 2 * sizeof bench.stored);
    uint32_t random = 1;
    for (int b = 0; b < BUFFERS; b++) {
        for (size_t i = 0; i < MOST_ELEMENTS; i++) {
            random = random * 1664525 + 1013904223;
            bench.values[b][i] = b == Y ? SENTINEL : (double)((random >> 16) % 5) - 2;
        }
    }
    return &bench;
}

/* From an element's row-major index to its place in memory. */
static int64_t place_of(const layer *layer, int buffer, int64_t index)
{
    const int64_t *sizes = layer->sizes[buffer], plane = sizes[2] * sizes[3],
                  all = sizes[1] * plane;
    if (!layer->is_last[buffer] || all == 0)
        return index;
    return index >= sizes[0] * all
               ? index
               : index / all * all + index % plane * sizes[1] + index % all / plane;
}

static double expected_at(const bench *bench, const layer *layer, int64_t index)
{
    const ktune_conv2d_desc *desc = &layer->desc;
    const int64_t *x = layer->sizes[X], *w = layer->sizes[W], *y = layer->sizes[Y];
    int64_t filter = index / y[3] / y[2] % y[1], image = index / y[3] / y[2] / y[1];
    int64_t terms = w[1] * w[2] * w[3];
    if (image >= y[0])
        return SENTINEL;
    double sum = layer->has_bias ? bench->values[BIAS][filter] : 0;
    for (int64_t term = 0; term < terms; term++) {
        int64_t channel = filter / (w[0] * w[1] / x[1]) * w[1] + term / w[3] / w[2];
        int64_t row = index / y[3] % y[2] * (desc->stride_h ? desc->stride_h : 1) +
                      term / w[3] % w[2] * (desc->dilation_h ? desc->dilation_h : 1) -
                      desc->pad_top;
        int64_t column = index % y[3] * (desc->stride_w ? desc->stride_w : 1) +
                         term % w[3] * (desc->dilation_w ? desc->dilation_w : 1) - desc->pad_left;
        if (row >= 0 && row < x[2] && column >= 0 && column < x[3])
            sum += bench->values[X][((image * x[1] + channel) * x[2] + row) * x[3] + column] *
                   bench->values[W][filter * terms + term];
    }
    return desc->relu ? fmax(sum, 0) : sum;
}

static ktune_dtype type_of(const layer *layer, int buffer)
{
    return buffer == Y && layer->desc.f32_result ? KTUNE_F32 : layer->desc.dtype;
}

static ktune_buffer upload(bench *bench, const layer *layer, int b)
{
    size_t size = dtypes[type_of(layer, b)].size;
    ktune_buffer buffer = {bench->buffers[b].handle, layer->skew * size};
    for (size_t i = 0; i < MOST_ELEMENTS; i++)
        dtype_store(type_of(layer, b), bench->stored,
                    b == BIAS ? i : (size_t)place_of(layer, b, (int64_t)i), bench->values[b][i]);
    OK(ktune_buffer_write(bench->queue, buffer, bench->stored, MOST_ELEMENTS * size));
    return buffer;
}

static void launch_by_plan(const bench *bench, const ktune_conv2d_desc *desc,
                           const ktune_tensor tensors[3])
{
    const ktune_buffer buffers[] = {
        tensors[X].buffer,
        tensors[W].buffer,
        tensors[Y].buffer,
        desc->bias
    };
    ktune_plan *plan;
    ktune_buffer workspace;
    char waited;
    OK(ktune_plan_conv2d(bench->device, desc, &tensors[X], &tensors[W], &tensors[Y], &plan));
    OK(ktune_buffer_create(bench->device, ktune_plan_workspace_size(plan), &workspace));
    OK(ktune_launch(plan, bench->queue, buffers, workspace));
    OK(ktune_buffer_read(bench->queue, &waited, buffers[Y], 1));
    ktune_buffer_destroy(bench->device, workspace);
    ktune_plan_destroy(plan);
}

static void try_layer(bench *bench, const layer *layer, bool by_plan)
{
    ktune_tensor tensors[3];
    int64_t last[3][4];
    for (int b = X; b <= Y; b++) {
        const int64_t *of = layer->sizes[b];
        memcpy(last[b], (int64_t[]){of[1] * of[2] * of[3], 1, of[1] * of[3], of[1]}, sizeof *last);
        tensors[b] =
            (ktune_tensor){upload(bench, layer, b), 4, of, layer->is_last[b] ? last[b] : NULL};
    }
    ktune_conv2d_desc desc = layer->desc;
    desc.size = sizeof desc;
    desc.alignment = layer->skew * dtypes[desc.dtype].size;
    desc.bias = layer->has_bias ? upload(bench, layer, BIAS) : (ktune_buffer){0};

    int64_t sizes[4];
    OK(ktune_conv2d_shape(&desc, &tensors[X], &tensors[W], sizes));
    assert_memory_equal(sizes, layer->sizes[Y], sizeof sizes);
    if (by_plan)
        launch_by_plan(bench, &desc, tensors);
    else
        OK(ktune_conv2d(bench->queue, &desc, &tensors[X], &tensors[W], &tensors[Y]));

    ktune_dtype type = type_of(layer, Y);
    OK(ktune_buffer_read(bench->queue, bench->stored, tensors[Y].buffer,
                         MOST_ELEMENTS * dtypes[type].size));
    for (int64_t i = 0; i < MOST_ELEMENTS; i++) {
        double got = dtype_load(type, bench->stored, (size_t)place_of(layer, Y, i)),
               want = expected_at(bench, layer, i);
        if (got != want)
            fail_msg("Y[%d] is %g, not %g", (int)i, got, want);
    }
}

static void try_layers(void **state, const layer *layers, size_t count)
{
    bench *bench = open_bench(state);
    for (size_t i = 0; i < 2 * count; i++)
        try_layer(bench, &layers[i / 2], i % 2);
    close_bench(bench);
}

/* With no table, these go to implicit GEMM in slices, and to the direct and depthwise variants. */
static void test_each_kind_of_layer(void **state)
{
    static const layer layers[] = {
        {{{2, 48, 9, 11}, {36, 24, 3, 2}, {2, 36, 4, 13}},
         {.dtype = KTUNE_F32,
          .relu = true,
          .pad_top = 1,
          .pad_left = 3,
          .pad_right = 1,
          .stride_h = 2,
          .dilation_w = 2,
          .groups = 2},
         .has_bias = true},
        {{{1, 3, 12, 10}, {10, 3, 2, 3}, {1, 10, 11, 4}},
         {.dtype = KTUNE_F16,
          .f32_result = true,
          .pad_bottom = 2,
          .pad_left = 2,
          .stride_w = 3,
          .dilation_h = 3},
         .skew = 1},
        {{{3, 4, 7, 7}, {8, 1, 3, 3}, {3, 8, 4, 7}},
         {.dtype = KTUNE_F64,
          .pad_top = 1,
          .pad_bottom = 1,
          .pad_left = 1,
          .pad_right = 1,
          .stride_h = 2,
          .groups = 4},
         .has_bias = true},
    };
    try_layers(state, layers, COUNT_OF(layers));
}

static void test_channels_last(void **state)
{
    static const layer layers[] = {
        {{{2, 48, 9, 11}, {36, 24, 3, 2}, {2, 36, 4, 13}},
         {.dtype = KTUNE_F32,
          .pad_top = 1,
          .pad_left = 3,
          .pad_right = 1,
          .stride_h = 2,
          .dilation_w = 2,
          .groups = 2},
         .has_bias = true,
         .is_last = {true, true, true}},
        {{{2, 3, 12, 10}, {10, 3, 2, 3}, {2, 10, 11, 8}},
         {.dtype = KTUNE_F32},
         .is_last = {true, false, true}},
        {{{2, 3, 12, 10}, {10, 3, 2, 3}, {2, 10, 11, 8}},
         {.dtype = KTUNE_F16},
         .is_last = {true, true, true}},
        {{{2, 1, 12, 10}, {10, 1, 2, 3}, {2, 10, 11, 8}},
         {.dtype = KTUNE_F32},
         .is_last = {false, false, true}},
        {{{3, 20, 7, 7}, {20, 1, 3, 3}, {3, 20, 3, 6}},
         {.dtype = KTUNE_F32, .pad_left = 1, .stride_h = 2, .groups = 20},
         .has_bias = true,
         .is_last = {true, true, true}},
    };
    try_layers(state, layers, COUNT_OF(layers));
}

static void test_empty_and_misaligned_tensors(void **state)
{
    static const layer layers[] = {
        {{{0, 2, 4, 4}, {3, 2, 1, 1}, {0, 3, 4, 4}}, {.dtype = KTUNE_F32}},
        {{{2, 0, 4, 4}, {3, 0, 1, 1}, {2, 3, 4, 4}}, {.dtype = KTUNE_F32}, .has_bias = true},
        {{{2, 2, 0, 4}, {3, 2, 1, 1}, {2, 3, 2, 4}}, {.dtype = KTUNE_F32, .pad_top = 2}},
        {{{2, 0, 4, 4}, {3, 0, 1, 1}, {2, 3, 4, 4}},
         {.dtype = KTUNE_F32},
         .has_bias = true,
         .is_last = {true, true, true}},
        {{{2, 2, 0, 4}, {3, 2, 1, 1}, {2, 3, 2, 4}},
         {.dtype = KTUNE_F32, .pad_top = 2},
         .is_last = {true, true, true}},
        {{{2, 24, 4, 4}, {20, 24, 1, 1}, {2, 20, 4, 4}}, {.dtype = KTUNE_F16}, .skew = 1},
    };
    try_layers(state, layers, COUNT_OF(layers));
}

static void expect_refusal(ktune_status status, ktune_status wanted, const char *message)
{
    assert_int_equal(status, wanted);
    if (!strstr(ktune_last_error(), message))
        fail_msg("'%s' lacks '%s'", ktune_last_error(), message);
}

static void test_bad_sizes_are_refused_with_their_values(void **state)
{
    static const struct {
        layer layer;
        const char *message;
    } cases[] = {
        {{{{1, 2, 4, -4}, {3, 2, 1, 1}}}, "X is [1, 2, 4, -4]"},
        {{{{1, 2, 4, 4}, {3, 3, 1, 1}}}, "X is [1, 2, 4, 4] and W is [3, 3, 1, 1]"},
        {{{{1, 2, 4, 4}, {3, 1, 1, 1}}, {.groups = 2}}, "a multiple of the 2 groups"},
        {{{{1, 2, 4, 4}, {3, 2, 0, 1}}}, "height is 0"},
        {{{{1, 2, 4, 4}, {3, 2, 1, 3}}, {.dilation_w = 2}}, "width is 3 with a dilation of 2"},
        {{{{1, 2, 4, 4}, {3, 2, 1, 1}}, {.pad_right = -1}}, "pad_right is -1"},
        {{{{1, 2, 4, 4}, {3, 2, 1, 1}}, {.stride_h = INT64_MAX}}, "stride_h is 92233"},
        {{{{1, 2, 4, 4}, {3, 2, 2, 2}, {1, 3, 4, 4}}},
         "Y is [1, 3, 4, 4]; it must be [1, 3, 3, 3]"},
    };
    bench *bench = open_bench(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ktune_conv2d_desc desc = cases[i].layer.desc;
        desc.size = sizeof desc;
        desc.dtype = KTUNE_F32;
        ktune_tensor tensors[3];
        for (int b = X; b <= Y; b++)
            tensors[b] = (ktune_tensor){bench->buffers[b], 4, cases[i].layer.sizes[b]};
        expect_refusal(ktune_conv2d(bench->queue, &desc, &tensors[X], &tensors[W], &tensors[Y]),
                       KTUNE_INVALID, cases[i].message);
    }
    close_bench(bench);
}

static void test_other_ranks_layouts_and_types_are_refused(void **state)
{
    bench *bench = open_bench(state);
    const int64_t sizes[] = {1, 2, 3, 3}, dense[] = {0, 9, 3, 1}, channels_last[] = {18, 1, 6, 2};
    ktune_conv2d_desc desc = {.size = sizeof desc, .dtype = KTUNE_F32};
    ktune_tensor x = { bench->buffers[X], 4, sizes, dense }, y = {bench->buffers[Y], 4, sizes};
    ktune_tensor w = {bench->buffers[W], 3, (int64_t[]){2, 2, 1, 1}};
    expect_refusal(ktune_conv2d(bench->queue, &desc, &x, &w, &y), KTUNE_INVALID, "W is [2, 2, 1]");
    w.rank = 4;
    OK(ktune_conv2d(bench->queue, &desc, &x, &w, &y));
    desc.dtype = KTUNE_I32;
    expect_refusal(ktune_conv2d(bench->queue, &desc, &x, &w, &y), KTUNE_UNSUPPORTED, "in i32");
    x.strides = channels_last;
    expect_refusal(ktune_conv2d(bench->queue, &desc, &x, &w, &y), KTUNE_UNSUPPORTED,
                   "Y is row-major; it must be channels-last, as X is");
    x.strides = (int64_t[]){24, 12, 4, 1};
    expect_refusal(ktune_conv2d(bench->queue, &desc, &x, &w, &y), KTUNE_UNSUPPORTED,
                   "with strides [24, 12, 4, 1]");
    expect_refusal(ktune_conv2d(bench->queue, &desc, &x, NULL, &y), KTUNE_INVALID, "'w' is NULL");
    close_bench(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_each_kind_of_layer),
        ON(test_channels_last, "cpu"),
        ON(test_channels_last, "vulkan"),
        ON(test_empty_and_misaligned_tensors, "cpu"),
        ON(test_empty_and_misaligned_tensors, "vulkan"),
        ON(test_bad_sizes_are_refused_with_their_values, "cpu"),
        ON(test_other_ranks_layouts_and_types_are_refused, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
