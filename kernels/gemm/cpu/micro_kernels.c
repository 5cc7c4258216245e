#include "kernels/gemm/cpu/micro_kernels.h"

#include <string.h>

const micro_kernels *micro_kernels_for(isa isa, ktune_dtype type)
{
    static const micro_kernels *const built[ISA_COUNT][2] = {
        [ISA_PORTABLE] = {&portable_f32, &portable_f64},
#if defined(__x86_64__)
        [ISA_AVX2] = {&avx2_f32, &avx2_f64},
        [ISA_AVX512] = {&avx512_f32, &avx512_f64},
#elif defined(__aarch64__)
        [ISA_NEON] = {&neon_f32, &neon_f64},
#endif
    };
    return built[isa][type == KTUNE_F64];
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
