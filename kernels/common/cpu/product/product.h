/* The problem, as the parts of a product on the cpu backend see it. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"

/* A is m by k and B is n by k: the rows of both run along k. */
typedef struct product {
    matrix a, b;
    output c;
    size_t batch, a_stride, b_stride, c_stride;
} product;

static inline product product_in_batch(const product *whole, size_t index)
{
    product one = *whole;
    one.batch = 1;
    one.a.data += index * whole->a_stride * size_of(whole->a.type);
    one.b.data += index * whole->b_stride * size_of(whole->b.type);
    one.c = output_after(whole->c, index * whole->c_stride);
    return one;
}

/* A contiguous column of C is also a row of its transpose, which is written in whole vectors. */
static inline product with_long_rows(product given)
{
    if (given.b.rows > 1 || given.c.row_step > 1 || (given.c.bias && given.c.bias_row_step == 0))
        return given;
    return (product){given.b,        given.a,        given.c,       given.batch,
                     given.b_stride, given.a_stride, given.c_stride};
}

/* Computes a product in which A and B do not matter, and tells whether this is one. */
bool finish_if_trivial(const micro_kernels *kernels, const product *problem);
