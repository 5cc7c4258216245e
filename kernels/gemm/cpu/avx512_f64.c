#define REAL_BITS 64
#define KERNELS avx512_f64
#include "kernels/gemm/cpu/simd/avx512.h"
