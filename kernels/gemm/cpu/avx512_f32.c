#define REAL_BITS 32
#define KERNELS avx512_f32
#include "kernels/gemm/cpu/simd/avx512.h"
