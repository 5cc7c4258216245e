/* The matrix units of Ampere and later, with eight independent sums in each warp. */
#if IS_F64
typedef double Sum;
#else
typedef unsigned Sum;
#endif

/* Gives how many operations that was. */
__device__ __forceinline__ int multiply(Sum (&c)[4], Sum x)
{
#if IS_F64 && __CUDA_ARCH__ >= 900
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
                 "{%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
                 : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3]) : "d"(x));
    return 2 * 16 * 8 * 8;
#elif IS_F64
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
                 : "+d"(c[0]), "+d"(c[1]) : "d"(x));
    return 2 * 8 * 8 * 4;
#else
    asm volatile("mma.sync.aligned."
#if IS_I8
                 "m16n8k32.row.col.s32.s8.s8.s32"
#else
                 "m16n8k16.row.col.f32.f16.f16.f32"
#endif
                 " {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
                 : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3]) : "r"(x));
    return 2 * 16 * 8 * (IS_I8 ? 32 : 16);
#endif
}

extern "C" __global__ void rate(unsigned rounds, float *sink)
{
    Sum sums[8][4], total = 0, x = 0x14001400 + threadIdx.x;
    for (int i = 0; i < 32; i++)
        sums[i / 4][i % 4] = i;
    for (long long left = (long long)rounds << 18; left > 0;)
#pragma unroll
        for (int i = 0; i < 32; i++)
            left -= multiply(sums[i % 8], x);
    for (int i = 0; i < 32; i++)
        total += sums[i / 4][i % 4];
    if (total == 1)
        *sink = total;
}
