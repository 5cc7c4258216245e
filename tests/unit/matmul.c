/* ktune_matmul and ktune_gemv against plain loops. The inputs are small integers, so every type is
 * exact, and what must be neither read nor written is NaN. The device is cpu0, or the argument. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ktune/ktune.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "runtime/lowering.h"

enum { ROOM = 8192, MARGIN = 3, THREADS = 3 };
#define COUNT_OF(items) (sizeof(items) / sizeof *(items))
#define OK(call) assert_string_equal((call) == KTUNE_OK ? "" : ktune_last_error(), "")

static const char *device_name = "cpu0";

/* ---- Tensors ---- */

/* C can have those before OVERLAPPING. */
typedef enum layout {
    DENSE,
    TRANSPOSED,
    PADDED,
    REVERSED,    /* the first axis is the contiguous one */
    INTERLEAVED, /* a row of every matrix, then the next row of every matrix */
    SPACED,      /* no axis is contiguous */
    OVERLAPPING,
    REPEATED, /* every other axis has a stride of 0 */
    LAYOUTS
} layout;

typedef struct array {
    size_t rank;
    int64_t sizes[KTUNE_MAX_RANK], strides[KTUNE_MAX_RANK];
    int64_t extent; /* from its first element to after its last */
    layout layout;
} array;

static array parse(const char *sizes)
{
    array array = {0};
    for (char *end; *sizes; sizes = end + (*end != '\0'))
        array.sizes[array.rank++] = strtol(sizes, &end, 10);
    return array;
}

/* The axis that is `place` steps from being the innermost in memory. */
static size_t axis_at(const array *array, size_t place)
{
    size_t last = array->rank - 1;
    if (array->layout == REVERSED)
        return place;
    if (array->layout == TRANSPOSED && last > 0 && place < 2)
        return last - !place;
    if (array->layout == INTERLEAVED && last > 1 && place > 0)
        return place == last ? last - 1 : last - 1 - place;
    return last - place;
}

static int64_t count_of(const array *array)
{
    int64_t count = 1;
    for (size_t i = 0; i < array->rank; i++)
        count *= array->sizes[i];
    return count;
}

static array laid_out(array array, layout layout)
{
    array.layout = layout;
    array.extent = count_of(&array) > 0;
    int64_t step = layout == SPACED ? 3 : 1;
    for (size_t place = 0; place < array.rank; place++) {
        size_t i = axis_at(&array, place);
        array.strides[i] = layout == OVERLAPPING ? 1 : layout == REPEATED && i % 2 == 0 ? 0 : step;
        array.extent += array.extent ? (array.sizes[i] - 1) * array.strides[i] : 0;
        step = step * array.sizes[i] + (layout == PADDED);
    }
    return array;
}

static ktune_tensor tensor_of(const array *array, ktune_buffer buffer)
{
    return (ktune_tensor){buffer, array->rank, array->sizes,
                          array->layout == DENSE ? NULL : array->strides};
}

/* Counts through the first `rank` axes of `grid`, which end where those of `array` do. */
static int64_t position(const array *array, size_t rank, const struct array *grid, size_t grid_rank,
                        int64_t index)
{
    int64_t at = 0;
    for (; rank-- > 0; index /= grid->sizes[grid_rank])
        at += index % grid->sizes[--grid_rank] % array->sizes[rank] * array->strides[rank];
    return at;
}

static int64_t element(const array *array, int64_t index)
{
    return position(array, array->rank, array, array->rank, index);
}

/* ---- One product ---- */

typedef struct problem {
    const char *a, *b, *c;
    layout layouts[OPERANDS];
} problem;

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[OPERANDS];
    ktune_matmul_desc desc;
    array arrays[OPERANDS];
    double values[OPERANDS][ROOM];
} bench;

static void create_buffers(bench *bench)
{
    for (operand i = 0; i < OPERANDS; i++)
        OK(ktune_buffer_create(bench->device, sizeof bench->values[i], &bench->buffers[i]));
}

static void destroy_buffers(bench *bench)
{
    for (operand i = 0; i < OPERANDS; i++)
        ktune_buffer_destroy(bench->device, bench->buffers[i]);
}

static bench *open_bench(void **state)
{
    static bench bench;
    ktune_options options = {.size = sizeof options, .backend = *state};
    ktune_status status = ktune_open(device_name, &options, &bench.device);
    if (status == KTUNE_NOT_FOUND && !getenv("CI")) {
        print_message("%s\n", ktune_last_error());
        skip();
    }
    OK(status);
    OK(ktune_queue_create(bench.device, &bench.queue));
    create_buffers(&bench);
    bench.desc = (ktune_matmul_desc){.size = sizeof bench.desc, .dtype = KTUNE_F32, .alpha = 2};
    return &bench;
}

static void close_bench(bench *bench)
{
    ktune_queue_destroy(bench->queue);
    destroy_buffers(bench);
    ktune_close(bench->device);
}

static ktune_dtype type_of(const bench *bench, operand operand)
{
    return operand == OPERAND_C && bench->desc.f32_result ? KTUNE_F32 : bench->desc.dtype;
}

static void upload(bench *bench, operand operand, const char *sizes, layout layout)
{
    const array *array = &bench->arrays[operand];
    double *values = bench->values[operand], stored[ROOM];
    bench->arrays[operand] = laid_out(parse(sizes), layout);
    size_t count = (size_t)array->extent + MARGIN;
    assert_true(count <= ROOM);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    bool is_read = (operand == OPERAND_C ? bench->desc.beta : bench->desc.alpha) != 0;
    for (int64_t i = 0; is_read && i < count_of(array); i++)
        values[element(array, i)] = (double)((i * i / 3 + i * (operand + 2)) % 7 - 3);
    ktune_dtype type = type_of(bench, operand);
    for (size_t i = 0; i < count; i++)
        dtype_store(type, stored, i, values[i]);
    OK(ktune_buffer_write(bench->queue, bench->buffers[operand], stored,
                          count * dtypes[type].size));
}

static double sum_at(const bench *bench, int64_t index)
{
    const array *a = &bench->arrays[OPERAND_A], *b = &bench->arrays[OPERAND_B];
    const array *c = &bench->arrays[OPERAND_C];
    size_t a_axes = a->rank > 1 ? 2 : 1, b_axes = b->rank > 1 ? 2 : 1;
    int64_t m = a->rank > 1 ? a->sizes[a->rank - 2] : 1;
    int64_t n = b->rank > 1 ? b->sizes[b->rank - 1] : 1;
    size_t outer = c->rank + 2 - a_axes - b_axes;
    int64_t in_a = position(a, a->rank - a_axes, c, outer, index / n / m) +
                   index / n % m * a->strides[a->rank - a_axes];
    int64_t in_b = position(b, b->rank - b_axes, c, outer, index / n / m) +
                   index % n * b->strides[b->rank - 1];
    double sum = 0;
    for (int64_t k = 0; bench->desc.alpha != 0 && k < a->sizes[a->rank - 1]; k++)
        sum += bench->values[OPERAND_A][in_a + k * a->strides[a->rank - 1]] *
               bench->values[OPERAND_B][in_b + k * b->strides[b->rank - b_axes]];
    return sum;
}

static void set_up(bench *bench, const problem *problem)
{
    upload(bench, OPERAND_A, problem->a, problem->layouts[OPERAND_A]);
    upload(bench, OPERAND_B, problem->b, problem->layouts[OPERAND_B]);
    upload(bench, OPERAND_C, problem->c, problem->layouts[OPERAND_C]);
    const array *c = &bench->arrays[OPERAND_C];
    for (int64_t i = 0; i < count_of(c); i++) {
        double *cell = &bench->values[OPERAND_C][element(c, i)];
        *cell = bench->desc.alpha * sum_at(bench, i) +
                (bench->desc.beta != 0 ? bench->desc.beta * *cell : 0);
    }
}

static void verify(bench *bench, const problem *problem)
{
    double stored[ROOM];
    ktune_dtype type = type_of(bench, OPERAND_C);
    size_t count = (size_t)bench->arrays[OPERAND_C].extent + MARGIN;
    OK(ktune_buffer_read(bench->queue, stored, bench->buffers[OPERAND_C],
                         count * dtypes[type].size));
    for (size_t i = 0; i < count; i++) {
        double got = dtype_load(type, stored, i), want = bench->values[OPERAND_C][i];
        if (got != want && !(isnan(got) && isnan(want)))
            fail_msg("[%s] by [%s] in %s with layouts %d, %d and %d: c[%zu] is %g, not %g",
                     problem->a, problem->b, dtypes[bench->desc.dtype].name, problem->layouts[0],
                     problem->layouts[1], problem->layouts[2], i, got, want);
    }
}

static void launch_once(bench *bench, ktune_plan *plan, const ktune_buffer *buffers)
{
    ktune_buffer workspace;
    OK(ktune_buffer_create(bench->device, ktune_plan_workspace_size(plan), &workspace));
    OK(ktune_launch(plan, bench->queue, buffers, workspace));
    OK(ktune_queue_wait(bench->queue));
    ktune_buffer_destroy(bench->device, workspace);
    ktune_plan_destroy(plan);
}

static void multiply(bench *bench, const problem *problem, bool by_plan)
{
    set_up(bench, problem);
    ktune_tensor tensors[OPERANDS];
    for (operand i = 0; i < OPERANDS; i++)
        tensors[i] = tensor_of(&bench->arrays[i], by_plan ? (ktune_buffer){0} : bench->buffers[i]);
    if (by_plan) {
        ktune_plan *plan;
        OK(ktune_plan_matmul(bench->device, &bench->desc, &tensors[0], &tensors[1], &tensors[2],
                             &plan));
        launch_once(bench, plan, bench->buffers);
    } else {
        OK(ktune_matmul(bench->queue, &bench->desc, &tensors[0], &tensors[1], &tensors[2]));
    }
    verify(bench, problem);
}

/* ---- The tests ---- */

static const problem shapes[] = {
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

/* The factors and the form of the call take turns, in a cycle that shares no factor with the
 * numbers of layouts. */
static void multiply_in_every_layout(bench *bench, problem problem)
{
    static const struct {
        double alpha, beta;
        bool by_plan;
    } turns[] = {{2, 0}, {1, -1, true}, {1, 0, true}, {-1, 2}, {0, 3}};
    static size_t turn;
    for (int code = 0; code < LAYOUTS * LAYOUTS * OVERLAPPING; code++) {
        problem.layouts[OPERAND_A] = code % LAYOUTS;
        problem.layouts[OPERAND_B] = code / LAYOUTS % LAYOUTS;
        problem.layouts[OPERAND_C] = code / LAYOUTS / LAYOUTS;
        turn = (turn + 1) % COUNT_OF(turns);
        bench->desc.alpha = turns[turn].alpha;
        bench->desc.beta = turns[turn].beta;
        multiply(bench, &problem, turns[turn].by_plan);
    }
}

static void test_every_rank_type_and_layout(void **state)
{
    static const struct {
        ktune_dtype dtype;
        bool f32_result;
    } types[] = {{KTUNE_F32},  {KTUNE_F64},       {KTUNE_F16},
                 {KTUNE_BF16}, {KTUNE_F16, true}, {KTUNE_BF16, true}};
    bench *bench = open_bench(state);
    for (size_t type = 0; type < COUNT_OF(types); type++) {
        bench->desc.dtype = types[type].dtype;
        bench->desc.f32_result = types[type].f32_result;
        for (size_t shape = 0; shape < COUNT_OF(shapes); shape++)
            multiply_in_every_layout(bench, shapes[shape]);
    }
    close_bench(bench);
}

/* PoCL takes seconds to compile a kernel, so these few share theirs: copies are dense. */
static void test_each_way_to_a_kernel(void **state)
{
    static const problem problems[] = {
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
    bench *bench = open_bench(state);
    for (size_t i = 0; i < 2 * COUNT_OF(problems); i++) {
        bench->desc.beta = (double)(i % 3);
        multiply(bench, &problems[i / 2], i % 2);
    }
    close_bench(bench);
}

static void test_gemv_with_strides_a_bias_and_relu(void **state)
{
    static const problem problem = {"3 4 5", "5", "3 4", {TRANSPOSED, SPACED, SPACED}};
    bench *bench = open_bench(state);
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
        set_up(bench, &problem);
        for (size_t i = 0; i < 12; i++)
            bench->values[OPERAND_C][3 * i] =
                fmax(bench->values[OPERAND_C][3 * i] + bias[i % 4], 0);
        ktune_plan *plan;
        OK(by_plan ? ktune_plan_gemv(bench->device, &desc, &plan)
                   : ktune_gemv(bench->queue, &desc, buffers[0], buffers[1], buffers[2]));
        if (by_plan)
            launch_once(bench, plan,
                        (ktune_buffer[]){buffers[0], buffers[1], buffers[2], desc.bias});
        verify(bench, &problem);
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
        multiply(bench, &(problem){"2 4 5", "2 5 3", "2 4 3", {SPACED, SPACED, SPACED}}, false);
    return NULL;
}

static void test_threads_share_a_queue(void **state)
{
    static bench benches[THREADS];
    pthread_t threads[THREADS];
    bench *bench = open_bench(state);
    for (int i = 0; i < THREADS; i++) {
        benches[i] = *bench;
        benches[i].desc.alpha = i + 1;
        create_buffers(&benches[i]);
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
        problem problem;
        int64_t product[MATRIX_AXES];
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
        const problem *problem = &cases[i].problem;
        array arrays[] = {parse(problem->a), parse(problem->b), parse(problem->c)};
        ktune_tensor tensors[OPERANDS];
        for (operand j = 0; j < OPERANDS; j++) {
            arrays[j] = laid_out(arrays[j], problem->layouts[j]);
            tensors[j] = tensor_of(&arrays[j], (ktune_buffer){0});
        }
        contraction contraction;
        OK(contraction_read((const ktune_tensor *[]){tensors, tensors + 1, tensors + 2},
                            &contraction));
        lowering got = lower(contraction, true);
        if (memcmp(got.passed[OPERAND_C].sizes, cases[i].product, sizeof cases[i].product) != 0 ||
            memcmp(got.copied, cases[i].copied, sizeof got.copied) != 0 ||
            got.loop_count != cases[i].loops)
            fail_msg("case %zu, [%s] by [%s], is lowered otherwise", i, problem->a, problem->b);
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
    bench *bench = open_bench(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        array a = parse(cases[i].a), b = parse(cases[i].b), c = parse(cases[i].c);
        array strides = parse(cases[i].c_strides);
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

#define ON(test, backend) ((struct CMUnitTest){#test " on " #backend, test, NULL, NULL, backend})
#define ON_EACH(test) ON(test, native), ON(test, "opencl"), ON(test, "vulkan")

int main(int count, char **words)
{
    device_name = count > 1 ? words[1] : device_name;
    char *native = strcmp(device_name, "cpu0") == 0 ? "cpu" : "cuda";
    const struct CMUnitTest tests[] = {
        ON(test_every_rank_type_and_layout, native),
        ON_EACH(test_each_way_to_a_kernel),
        ON_EACH(test_gemv_with_strides_a_bias_and_relu),
        ON(test_threads_share_a_queue, native),
        ON(test_bad_tensors_are_refused_with_their_shapes, native),
        cmocka_unit_test(test_products_are_large_and_copy_only_what_they_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
