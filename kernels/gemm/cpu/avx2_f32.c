#define REAL_BITS 32
#define KERNELS avx2_f32
#include "kernels/gemm/cpu/simd/avx2.h"
