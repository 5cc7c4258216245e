#include "kernels/common/cpu/product/micro_kernels.h"

#include <string.h>

SIMD_TABLE(micro_kernels, gemm_kernels);

const micro_kernels *micro_kernels_for(isa isa, ktune_dtype type)
{
    return gemm_kernels[isa][type == KTUNE_F64];
}

void gather(const micro_kernels *kernels, void *to, size_t rows, size_t columns, matrix from)
{
    if (from.rows < rows || from.columns < columns)
        memset(to, 0, rows * columns * size_of(kernels->real));
    if (from.column_step == 1) {
        kernels->copy(to, columns, &from);
    } else {
        matrix stored = transposed(from);
        kernels->transpose(to, columns, &stored);
    }
}
