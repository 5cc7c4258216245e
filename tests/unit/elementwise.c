/* The elementwise calls: broadcasting, strides, work in place, and errors. Operands are small
 * integers, and divisors powers of two, so every result is exact. */
#include <math.h>

#include "tests/unit/bench.h"
#include "tuner/measure/arrays.h"

enum { ROOM = 1 << 15, UNTOUCHED = 99 };
enum { A, B, C, TENSORS };
typedef enum operation { ADD, SUB, MUL, DIV, RELU } operation;

typedef struct bench {
    ktune_device *device;
    ktune_queue *queue;
    ktune_buffer buffers[TENSORS];
    float values[TENSORS][ROOM], expected[ROOM];
} bench;

typedef struct example {
    const char *shapes[TENSORS];
    layout layouts[TENSORS];
    size_t result; /* whose buffer c has */
    size_t offset; /* of every tensor, in elements */
} example;

static bench *open_bench(void **state)
{
    static bench bench;
    bench.device = open_test_device(state, (ktune_options){0});
    EQUIP(bench, sizeof *bench.values);
    return &bench;
}

static ktune_status call(const bench *bench, operation operation, const ktune_tensor *tensors)
{
    __typeof__(ktune_add) *const calls[] = {ktune_add, ktune_sub, ktune_mul, ktune_div};
    ktune_elementwise_desc desc = {sizeof desc, KTUNE_F32};
    return operation == RELU
               ? ktune_relu(bench->queue, &desc, &tensors[A], &tensors[C])
               : calls[operation](bench->queue, &desc, &tensors[A], &tensors[B], &tensors[C]);
}

static void plan_and_launch(const bench *bench, operation operation, const ktune_tensor *tensors)
{
    __typeof__(ktune_plan_add) *const calls[] = {ktune_plan_add, ktune_plan_sub, ktune_plan_mul,
                                                 ktune_plan_div};
    ktune_elementwise_desc desc = {sizeof desc, KTUNE_F32, tensors->buffer.offset};
    ktune_plan *plan;
    OK(operation == RELU
           ? ktune_plan_relu(bench->device, &desc, &tensors[A], &tensors[C], &plan)
           : calls[operation](bench->device, &desc, &tensors[A], &tensors[B], &tensors[C], &plan));
    const ktune_buffer buffers[] = {tensors[A].buffer, tensors[operation == RELU ? C : B].buffer,
                                    tensors[C].buffer};
    OK(ktune_launch(plan, bench->queue, buffers, (ktune_buffer){0}));
    OK(ktune_queue_wait(bench->queue));
    ktune_plan_destroy(plan);
}

static void fill(bench *bench, size_t count)
{
    assert_true(count <= ROOM);
    for (size_t i = 0; i < count; i++) {
        bench->values[A][i] = (float)(i * 37 % 101) - 50;
        bench->values[B][i] = (float)(1 << i % 7) * (i % 3 ? 1 : -1);
        bench->values[C][i] = UNTOUCHED;
    }
    for (size_t i = 0; i < TENSORS; i++)
        OK(ktune_buffer_write(bench->queue, bench->buffers[i], bench->values[i],
                              count * sizeof(float)));
}

static void try(bench *bench, operation operation, const example *example, bool by_plan)
{
    array arrays[TENSORS];
    ktune_tensor tensors[TENSORS];
    size_t used = 0, offset = example->offset;
    for (size_t i = 0; i < TENSORS; i++) {
        arrays[i] = array_laid_out(array_parse(example->shapes[i]), example->layouts[i]);
        tensors[i] = array_tensor(&arrays[i], bench->buffers[i == C ? example->result : i]);
        tensors[i].buffer.offset = offset * sizeof(float);
        used = (size_t)arrays[i].extent > used ? (size_t)arrays[i].extent : used;
    }
    used += offset + 1;
    fill(bench, used);

    const array *c = &arrays[C];
    memcpy(bench->expected, bench->values[example->result], used * sizeof(float));
    for (int64_t i = 0; i < array_count(c); i++) {
        float a =
            bench->values[A][offset + array_position(&arrays[A], arrays[A].rank, c, c->rank, i)];
        float b =
            bench->values[B][offset + array_position(&arrays[B], arrays[B].rank, c, c->rank, i)];
        bench->expected[offset + array_element(c, i)] =
            (float[]){a + b, a - b, a * b, a / b, fmaxf(a, 0)}[operation];
    }
    if (by_plan)
        plan_and_launch(bench, operation, tensors);
    else
        OK(call(bench, operation, tensors));

    float *got = bench->values[C];
    OK(ktune_buffer_read(bench->queue, got, bench->buffers[example->result], used * sizeof(float)));
    for (size_t i = 0; i < used; i++)
        if (got[i] != bench->expected[i])
            fail_msg("operation %d of [%s] and [%s] gives %g at %zu, not %g", operation,
                     example->shapes[A], example->shapes[B], got[i], i, bench->expected[i]);
}

/* PoCL takes a second to compile a kernel, so the examples come in groups that share one. */
static void test_broadcasting_strides_and_work_in_place(void **state)
{
    static const struct {
        operation operation;
        example example;
    } cases[] = {
        {SUB, {{"3 41 20", "20", "3 41 20"}, .result = C}},
        {SUB, {{"3 41 20", "3 1 20", "3 41 20"}, .result = A}},
        {DIV, {{"13 1 1", "5 13 7 7", "5 13 7 7"}, .result = B}},
        {DIV, {{"", "2501", "2501"}, .result = C}},
        {MUL,
         {{"2 1 3 1 2 1 3", "2 1 4 1 5 1", "2 2 3 4 2 5 3"}, {REVERSED, SPACED, SPACED}, C, 1}},
        {ADD, {{"2 3 2 3 2 8", "2 1 2 1 2 1", "2 3 2 3 2 8"}, .result = A}},
        {RELU, {{"7 331", "", "7 331"}, .result = A}},
        {RELU, {{"7 331", "", "7 331"}, {TRANSPOSED, DENSE, TRANSPOSED}, C}},
    };
    bench *bench = open_bench(state);
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++)
        try(bench, cases[i / 2].operation, &cases[i / 2].example, i % 2);
    close_bench(bench);
}

static void test_every_layout(void **state)
{
    static const example examples[] = {
        {{"", "", ""}},
        {{"2 0 3", "3", "2 0 3"}},
        {{"1", "0", "0"}},
        {{"19 1", "21", "19 21"}},
        {{"3 5 18", "3 5 18", "3 5 18"}},
        {{"2 3 4 5", "3 1 1", "2 3 4 5"}},
        {{"2 1 2 1 3 1 2 2", "3 1 2 1 2 1 2", "2 3 2 2 3 2 2 2"}},
    };
    bench *bench = open_bench(state);
    size_t turn = 0;
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        for (size_t pick = 0; pick < (size_t)LAYOUTS * LAYOUTS * OVERLAPPING; pick++, turn++) {
            example example = examples[i];
            example.layouts[A] = pick % LAYOUTS;
            example.layouts[B] = pick / LAYOUTS % LAYOUTS;
            example.layouts[C] = pick / LAYOUTS / LAYOUTS;
            example.result = C;
            example.offset = turn % 3;
            try(bench, turn % 7 % RELU, &example, turn % 5 == 0);
        }
    }
    close_bench(bench);
}

static void test_relu_keeps_a_nan(void **state)
{
    bench *bench = open_bench(state);
    float values[] = {NAN, -INFINITY, INFINITY};
    ktune_tensor tensor = {bench->buffers[A], 1, (int64_t[]){3}};
    OK(ktune_buffer_write(bench->queue, tensor.buffer, values, sizeof values));
    OK(call(bench, RELU, (ktune_tensor[]){tensor, tensor, tensor}));
    OK(ktune_buffer_read(bench->queue, values, tensor.buffer, sizeof values));
    assert_true(isnan(values[0]) && values[1] == 0 && values[2] == INFINITY);
    close_bench(bench);
}

static void test_bad_tensors_are_refused_with_their_shapes(void **state)
{
    static const struct {
        operation operation;
        example example;
        const char *message;
    } cases[] = {
        {ADD, {{"2 3", "2", "2 3"}, .result = C}, "add: a is [2, 3] and b is [2]"},
        {SUB, {{"0", "2", "0"}, .result = C}, "sub: a is [0] and b is [2]"},
        {MUL, {{"2 1", "3", "6"}, .result = C}, "c is [6], but [2, 1] and [3] broadcast to [2, 3]"},
        {RELU, {{"3", "", "1 3"}, .result = C}, "relu: c is [1, 3], but a is [3]"},
        {DIV, {{"3", "-3", "3"}, .result = C}, "div: b is [-3]; a size must be 0 or more"},
        {ADD, {{"3", "3", "3"}, {[C] = REPEATED}, C}, "c is [3] with strides [0]"},
        {ADD, {{"2 3", "3", "2 3"}, .result = B}, "c has the buffer of b"},
        {RELU, {{"3 3", "", "3 3"}, {TRANSPOSED}, A}, "c has the buffer of a"},
    };
    bench *bench = open_bench(state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const example *example = &cases[i].example;
        array arrays[TENSORS];
        ktune_tensor tensors[TENSORS];
        for (size_t j = 0; j < TENSORS; j++) {
            arrays[j] = array_laid_out(array_parse(example->shapes[j]), example->layouts[j]);
            tensors[j] = array_tensor(&arrays[j], bench->buffers[j == C ? example->result : j]);
        }
        REFUSED(call(bench, cases[i].operation, tensors), cases[i].message);
    }
    ktune_tensor one = {bench->buffers[A]}, none = {0};
    ktune_elementwise_desc desc = {sizeof desc, KTUNE_I32};
    REFUSED(ktune_relu(bench->queue, &desc, &one, &one), "no relu in i32");
    REFUSED(ktune_add(bench->queue, &desc, &one, NULL, &one), "'b' is NULL");
    REFUSED(call(bench, ADD, (ktune_tensor[]){one, none, one}), "the buffer 'b' is NULL");
    close_bench(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EACH(test_broadcasting_strides_and_work_in_place),
        ON_EACH(test_relu_keeps_a_nan),
        ON(test_every_layout, "cpu"),
        ON(test_bad_tensors_are_refused_with_their_shapes, "cpu"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
