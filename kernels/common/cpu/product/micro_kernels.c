#include "kernels/common/cpu/product/micro_kernels.h"

#include <stdalign.h>
#include <string.h>

SIMD_TABLE(micro_kernels, gemm_kernels);

const micro_kernels *micro_kernels_for(isa isa, ktune_dtype type)
{
    return gemm_kernels[isa][type == KTUNE_F64];
}

void copy_reals(const micro_kernels *kernels, void *to, size_t to_step, matrix from)
{
    if (from.column_step == 1) {
        if (from.row_step == from.columns && from.columns == to_step)
            from = row_major(from.data, from.type, 1, from.rows * from.columns, 0);
        kernels->copy(to, to_step, &from);
    } else if (from.row_step == 1) {
        matrix stored = transposed(from);
        kernels->transpose(to, to_step, &stored);
    } else {
        kernels->pick(to, to_step, &from);
    }
}

void gather(const micro_kernels *kernels, void *to, size_t rows, size_t columns, matrix from)
{
    if (from.rows < rows || from.columns < columns)
        memset(to, 0, rows * columns * size_of(kernels->real));
    copy_reals(kernels, to, columns, from);
}

void finish_transposed(const micro_kernels *kernels, output c, matrix sums)
{
    enum { TURN_SUMS = 2048, MOST_COLUMNS = 128 };
    alignas(LINE_BYTES) double aside[TURN_SUMS];
    size_t columns = min_u64(max_u64(sums.columns, 1), MOST_COLUMNS),
           rows = TURN_SUMS / columns / 16 * 16;
    for (size_t row = 0; row < sums.rows; row += rows) {
        for (size_t column = 0; column < sums.columns; column += columns) {
            matrix part = columns_of(rows_of(sums, row, rows), column, columns);
            matrix stored = transposed(part);
            kernels->transpose(aside, columns, &stored);
            part = row_major(aside, part.type, part.rows, part.columns, columns);
            output to = output_at(c, row, column);
            kernels->finish(&to, &part);
        }
    }
}
