#define REAL_BITS 32
#define KERNELS portable_f32
#include "kernels/gemm/cpu/simd/portable.h"
