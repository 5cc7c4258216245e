/* The epilogue on the cpu backend. It turns sums into an output's elements, which are rounded here
 * and nowhere else. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/epilogue/cpu.h"

static INLINE void finish_vector(output to, const real *sums)
{
    vector total = broadcast((real)to.alpha) * load(sums);
    if (to.beta != 0)
        total = MULTIPLY_ADD(broadcast((real)to.beta), load_as(to.type, to.data), total);
    if (to.bias)
        total += load_as(to.bias_type, to.bias);
    if (to.residual)
        total += load_as(to.type, to.residual);
    if (to.activation)
        total = activate(to.activation, total);
    store_as(to.type, to.data, total);
}

/* Fewer elements than a vector has go through whole vectors on the stack. */
static INLINE void finish_rest(output to, const real *sums, size_t count)
{
    real elements[LANES] = {0}, whole_sums[LANES] = {0}, bias[LANES] = {0}, residual[LANES] = {0};
    memcpy(whole_sums, sums, count * sizeof *sums);
    if (to.beta != 0)
        memcpy(elements, to.data, count * size_of(to.type));
    if (to.bias)
        memcpy(bias, to.bias, count * size_of(to.bias_type));
    if (to.residual)
        memcpy(residual, to.residual, count * size_of(to.type));
    output aside = to;
    aside.residual = to.residual ? (const char *)residual : NULL;
    aside.data = (char *)elements;
    aside.bias = to.bias ? (const char *)bias : NULL;
    finish_vector(aside, whole_sums);
    memcpy(to.data, elements, count * size_of(to.type));
}

static TARGET void finish(const output *to, const matrix *sums)
{
    output all = *to;
    size_t rest = sums->columns % LANES, whole = sums->columns - rest;
    for (size_t row = 0; row < sums->rows; row++) {
        const real *from = (const real *)sums->data + row * sums->row_step;
        for (size_t column = 0; column < whole; column += LANES)
            finish_vector(output_at(all, row, column), from + column);
        if (rest > 0)
            finish_rest(output_at(all, row, whole), from + whole, rest);
    }
}
