#define REAL_BITS 64
#define KERNELS portable_f64
#include "kernels/gemm/cpu/simd/portable.h"
