#define REAL_BITS 32
#define KERNELS neon_f32
#include "kernels/gemm/cpu/simd/neon.h"
