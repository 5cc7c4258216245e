/* Hopper's matrix units, with A in registers so that shared memory is no limit. */
#define FOUR(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define OPERANDS " {" TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "%60, %61, %62, %63}, {%64, %64, %64, %64}, %65, 1"
#if IS_I8
#define PRODUCT "k32.s32.s8.s8" OPERANDS
#else
#define PRODUCT "k16.f32.f16.f16" OPERANDS ", 1, 1, 0"
#endif

extern "C" __global__ void rate(unsigned rounds, float *sink)
{
    __shared__ __align__(1024) unsigned b[128 * 32];
    unsigned sums[64] = {}, total = 0, a = 0x14001400 + threadIdx.x;
    for (int i = threadIdx.x; i < 128 * 32; i += 128)
        b[i] = a + i;
    __syncthreads();
    /* Rows of 128 bytes, swizzled, in groups of eight. */
    unsigned long long matrix = 1ULL << 62 | 64ULL << 32 | __cvta_generic_to_shared(b) / 16;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < (IS_I8 ? 2 : 4); i++)
            asm volatile("wgmma.mma_async.sync.aligned.m64n128" PRODUCT ";"
                         : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48) : "r"(a), "l"(matrix));
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)::"memory");
    }
    for (int i = 0; i < 64; i++)
        total += sums[i];
    if (total == 1)
        *sink = total;
}
