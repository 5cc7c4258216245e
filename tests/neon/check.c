/* Checks the cpu backend's products without the tuner, so that it can be built for another
 * architecture with no libraries. Operands are small integers, whose sums are exact in any order:
 * a result must equal the true one, rounded once. Blocks are tiny, so that every loop repeats. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/pool.h"
#include "backends/dtype.h"
#include "kernels/common/cpu/product/direct.h"
#include "kernels/common/cpu/product/packed.h"
#include "kernels/common/cpu/product/streamed.h"

enum { THREADS = 3, PADDING = 3, CASES = 240, WORKSPACE_BYTES = 4 << 20 };

static size_t pick(size_t count)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % count;
}

/* Often one, or a few, since those take other paths. */
static size_t pick_size(void)
{
    static const size_t limits[] = {1, 5, 70, 70, 140};
    return 1 + pick(limits[pick(sizeof limits / sizeof *limits)]);
}

static char *random_array(ktune_dtype type, size_t count)
{
    char *array = malloc(count * size_of(type));
    for (size_t i = 0; i < count; i++)
        dtype_store(type, array, i, (double)pick(31) - 15);
    return array;
}

static matrix random_operand(ktune_dtype type, size_t rows, size_t k, size_t batch,
                             size_t *out_stride)
{
    matrix operand = pick(2) ? row_major(NULL, type, rows, k, k + pick(PADDING))
                             : transposed(row_major(NULL, type, k, rows, rows + pick(PADDING)));
    *out_stride = (rows - 1) * operand.row_step + (k - 1) * operand.column_step + 1;
    operand.data = random_array(type, batch * *out_stride);
    return operand;
}

static product random_product(void)
{
    static const ktune_dtype types[] = {KTUNE_F32, KTUNE_F64, KTUNE_F16, KTUNE_BF16};
    ktune_dtype type = types[pick(4)];
    size_t m = pick_size(), n = pick_size(), k = pick_size();
    product problem = {.batch = 1 + pick(2)};
    problem.a = random_operand(type, m, k, problem.batch, &problem.a_stride);
    problem.b = random_operand(type, n, k, problem.batch, &problem.b_stride);
    output *c = &problem.c;
    *c = (output){.type = size_of(type) == 2 && pick(2) ? KTUNE_F32 : type, .bias_type = type};
    c->row_step = n + pick(PADDING);
    c->bias_row_step = n == 1 && pick(2); /* as GEMV has it */
    c->alpha = pick(16) ? 1.5 : 0;
    c->beta = pick(2) ? -0.75 : 0;
    c->activation = pick(3) == 0 ? KTUNE_ACTIVATION_RELU : KTUNE_ACTIVATION_NONE;
    c->bias = pick(2) ? random_array(type, c->bias_row_step ? m : n) : NULL;
    problem.c_stride = m * c->row_step;
    c->data = random_array(c->type, problem.batch * problem.c_stride);
    c->residual = pick(3) ? NULL : random_array(c->type, problem.batch * problem.c_stride);
    return problem;
}

static double *decode(matrix from)
{
    double *numbers = calloc(from.rows * from.columns, sizeof *numbers);
    for (size_t row = 0; row < from.rows; row++)
        for (size_t p = 0; p < from.columns; p++)
            numbers[row * from.columns + p] =
                dtype_load(from.type, from.data, row * from.row_step + p * from.column_step);
    return numbers;
}

static void multiply_plainly(product one)
{
    double *a = decode(one.a), *b = decode(one.b);
    size_t k = one.a.columns;
    for (size_t row = 0; row < one.a.rows; row++) {
        for (size_t column = 0; column < one.b.rows; column++) {
            output c = output_at(one.c, row, column);
            double total = c.beta * dtype_load(c.type, c.data, 0);
            for (size_t p = 0; p < k; p++)
                total += c.alpha * a[row * k + p] * b[column * k + p];
            total += c.bias ? dtype_load(c.bias_type, c.bias, 0) : 0;
            total += c.residual ? dtype_load(c.type, c.residual, 0) : 0;
            dtype_store(c.type, c.data, 0, c.activation ? fmax(total, 0) : total);
        }
    }
    free(a);
    free(b);
}

/* Gives the method's name. */
static const char *multiply_somehow(const host_call *call, const micro_kernels *kernels,
                                    const product *problem, void *workspace)
{
    if (pick(3) == 0) {
        multiply_direct(call, kernels, problem, 1 + pick(THREADS), workspace);
        return "direct";
    }
    if (pick(2)) {
        multiply_streamed(call, kernels, problem,
                          (streaming){1 + pick(THREADS), 24 * (1 + pick(4)), 1 + pick(2),
                                      1 + pick(4), 16 * (1 + pick(5)), 16 * (1 + pick(2)),
                                      workspace});
        return "streamed";
    }
    const packed_kernel *tile = &kernels->packed[pick(kernels->packed_count)];
    multiply_packed(call, kernels, problem, NULL,
                    (blocking){tile->rows, 16 * (1 + pick(3)), tile->columns, tile->rows * 5,
                               tile->columns * 2,
                               problem->c.type == kernels->real ? 0 : tile->columns * 3,
                               1 + pick(2), 1 + pick(2), workspace});
    return "packed";
}

/* Any NaN stands for any other, and -0 for 0. */
static bool same(ktune_dtype type, const void *got, const void *wanted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double x = dtype_load(type, got, i), y = dtype_load(type, wanted, i);
        if (x != y && !(isnan(x) && isnan(y))) {
            fprintf(stderr, "%s element %zu is %g, not %g\n", dtypes[type].name, i, x, y);
            return false;
        }
    }
    return true;
}

static bool check_product(const host_call *call, isa isa, void *workspace)
{
    product problem = random_product(), plain = problem;
    size_t count = problem.batch * problem.c_stride, bytes = count * size_of(problem.c.type);
    plain.c.data = memcpy(malloc(bytes), problem.c.data, bytes);
    for (size_t index = 0; index < plain.batch; index++)
        multiply_plainly(product_in_batch(&plain, index));

    const char *method =
        multiply_somehow(call, micro_kernels_for(isa, problem.a.type), &problem, workspace);
    bool right = same(problem.c.type, problem.c.data, plain.c.data, count);
    if (!right)
        fprintf(stderr, "in a %s product with m=%zu n=%zu k=%zu\n", method, problem.a.rows,
                problem.b.rows, problem.a.columns);
    free((void *)problem.a.data);
    free((void *)problem.b.data);
    free((void *)problem.c.bias);
    free((void *)problem.c.residual);
    free(problem.c.data);
    free(plain.c.data);
    return right;
}

/* Widens every value of a type, and rounds it and the points on the way to its successor. */
static bool check_conversions(const micro_kernels *kernels, ktune_dtype type)
{
    enum { COUNT = 1 << 16 };
    static uint16_t codes[COUNT], got[COUNT], wanted[COUNT];
    static float widened[COUNT], exact[COUNT], between[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        codes[i] = i;
        exact[i] = (float)dtype_load(type, codes, i);
    }
    gather(kernels, widened, 1, COUNT, row_major(codes, type, 1, COUNT, COUNT));
    bool right = same(KTUNE_F32, widened, exact, COUNT);
    for (int quarters = 0; quarters < 4 && right; quarters++) {
        for (size_t i = 0; i < COUNT; i++) {
            float step = i % (COUNT / 2) ? exact[i] - exact[i - 1] : exact[i + 1];
            between[i] = exact[i] + step / 4 * (float)quarters;
            dtype_store(type, wanted, i, between[i]);
        }
        matrix sums = row_major(between, KTUNE_F32, 1, COUNT, COUNT);
        kernels->finish(&(output){.data = (char *)got, .type = type, .alpha = 1}, &sums);
        right = same(type, got, wanted, COUNT);
    }
    return right;
}

int main(void)
{
    static char workspace[WORKSPACE_BYTES];
    host_call call = {.threads = THREADS, .parallel_for = pool_run, .pool = pool_create(THREADS)};
    bool right = true;
    for (isa isa = 0; isa < ISA_COUNT && right; isa++) {
        const micro_kernels *kernels = micro_kernels_for(isa, KTUNE_F32);
        if (!kernels)
            continue;
        right = check_conversions(kernels, KTUNE_F16) && check_conversions(kernels, KTUNE_BF16);
        for (int i = 0; i < CASES && right; i++)
            right = check_product(&call, isa, workspace);
        printf("instruction set %d: %s\n", isa, right ? "right" : "WRONG");
    }
    pool_destroy(call.pool);
    return !right;
}
