/* Loops that the compiler vectorizes. A strip of B stays in the cache for all rows of A. */
#include "generated/gemm_to_i32_args.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/vector.h"

#if REAL_BITS == 32

static INLINE int32_t dot(const int8_t *a, const int8_t *b, size_t count)
{
    int32_t sum = 0;
    for (size_t p = 0; p < count; p++)
        sum += a[p] * b[p];
    return sum;
}

static TARGET void multiply_strips(const launch_arg *args, size_t first, size_t end)
{
    size_t m = args[GEMM_TO_I32_M].u32, n = args[GEMM_TO_I32_N].u32, k = args[GEMM_TO_I32_K].u32;
    size_t strip = args[GEMM_TO_I32_STRIP].u32;
    bool trans_b = args[GEMM_TO_I32_TRANS_B].u32;
    const int8_t *a = host_pointer(args[GEMM_TO_I32_A].buffer);
    const int8_t *b = host_pointer(args[GEMM_TO_I32_B].buffer);
    for (size_t item = first; item < end; item++) {
        size_t row = item % m, column = item / m * strip, count = min_u64(strip, n - column);
        int32_t *restrict c =
            (int32_t *)host_pointer(args[GEMM_TO_I32_C].buffer) + row * n + column;
        memset(c, 0, count * sizeof *c);
        for (size_t i = 0; trans_b && i < count; i++)
            c[i] = dot(a + row * k, b + (column + i) * k, k);
        for (size_t p = 0; !trans_b && p < k; p++)
            for (size_t i = 0; i < count; i++)
                c[i] += a[row * k + p] * b[p * n + column + i];
    }
}

span_function *const SIMD_NAME(gemm_to_i32_spans) = multiply_strips;

#else
span_function *const SIMD_NAME(gemm_to_i32_spans) = NULL;
#endif
