/* The problem, as the parts of the cpu GEMM see it. */
#pragma once

#include <stddef.h>

/* op(A) or op(B), as lines that run along k: the rows of op(A), or the columns of op(B). Element p
 * of line i is data[i * line_step + p * depth_step], and at least one of the steps is 1. */
typedef struct operand {
    const float *data;
    size_t line_step, depth_step, batch_step;
} operand;

typedef struct product {
    size_t m, n, k, batch;
    operand a, b;
    float *c;
    size_t ldc, c_batch_step;
    float alpha, beta;
} product;

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t divide_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t unit)
{
    return divide_up(value, unit) * unit;
}

/* The part of an operand that starts at element p of a line. */
static inline operand operand_from(operand whole, size_t line, size_t p)
{
    whole.data += line * whole.line_step + p * whole.depth_step;
    return whole;
}

static inline product product_in_batch(const product *whole, size_t index)
{
    product one = *whole;
    one.batch = 1;
    one.a.data += index * whole->a.batch_step;
    one.b.data += index * whole->b.batch_step;
    one.c += index * whole->c_batch_step;
    return one;
}

/* With beta 0, C may hold anything, NaN included. */
static inline void update_element(float *c, float scaled_sum, float beta)
{
    *c = beta == 0 ? scaled_sum : scaled_sum + beta * *c;
}

/* How many threads the work can keep busy, if each is to get at least its share. */
static inline size_t threads_for(double work, double least_share, size_t available)
{
    double shares = work / least_share;
    if (shares < 2 || available < 2)
        return 1;
    return shares < (double)available ? (size_t)shares : available;
}
