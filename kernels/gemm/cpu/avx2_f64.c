#define REAL_BITS 64
#define KERNELS avx2_f64
#include "kernels/gemm/cpu/simd/avx2.h"
