#define REAL_BITS 64
#define KERNELS neon_f64
#include "kernels/gemm/cpu/simd/neon.h"
