/* The epilogue on the cpu backend. It turns sums into an output's elements, which are rounded here
 * and nowhere else. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/epilogue/cpu.h"

static INLINE void finish_lanes(ktune_dtype type, output to, const real *sums, size_t column,
                                size_t count)
{
    size_t offset = column * size_of(type);
    vector total = broadcast((real)to.alpha) * load_some_as(REAL, sums + column, count);
    if (to.beta != 0)
        total = MULTIPLY_ADD(broadcast((real)to.beta), load_some_as(type, to.data + offset, count),
                             total);
    if (to.bias)
        total += load_some_as(to.bias_type, to.bias + column * size_of(to.bias_type), count);
    if (to.residual)
        total += load_some_as(type, to.residual + offset, count);
    if (to.activation)
        total = activate(to.activation, total);
    store_some_as(type, to.data + offset, total, count);
}

static INLINE void finish_rows(ktune_dtype type, output all, matrix sums)
{
    size_t rest = sums.columns % LANES, whole = sums.columns - rest;
    for (size_t row = 0; row < sums.rows; row++) {
        const real *from = (const real *)sums.data + row * sums.row_step;
        output to = output_at(all, row, 0);
        if (to.row_scales)
            to.alpha *= *to.row_scales;
        for (size_t column = 0; column < whole; column += LANES)
            finish_lanes(type, to, from, column, LANES);
        if (rest > 0)
            finish_lanes(type, to, from, whole, rest);
    }
}

/* Rows with no gaps are taken as one, and a call with nothing but alpha gets a loop of its own. */
static INLINE void finish_as(ktune_dtype type, output all, matrix sums)
{
    all.type = type;
    bool rows_differ = all.bias || all.row_scales;
    if (!rows_differ && sums.row_step == sums.columns && all.row_step == sums.columns)
        sums = row_major(sums.data, sums.type, 1, sums.rows * sums.columns, 0);
    if (rows_differ || all.beta != 0 || all.residual || all.activation)
        finish_rows(type, all, sums);
    else
        finish_rows(type,
                    (output){all.data, .type = type, .row_step = all.row_step, .alpha = all.alpha},
                    sums);
}

static TARGET void finish(const output *to, const matrix *sums)
{
    FOR_TYPE(to->type, finish_as, *to, *sums);
}
