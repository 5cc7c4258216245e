/* GEMM for AVX2 with FMA. A tile keeps its sums in 12 of the 16 registers. */
#include "kernels/gemm/cpu/driver.h"

#if defined(__x86_64__)

#include <immintrin.h>

typedef __m256 vector;
#define TARGET __attribute__((target("avx2,fma")))
#define BROADCAST _mm256_set1_ps
#define MULTIPLY_ADD _mm256_fmadd_ps
#define PREFETCH_B 0

#define TILE tile_6x16
#define ROWS 6
#define COLUMNS 16
#include "kernels/gemm/cpu/tile_template.h"

#define TILE tile_4x24
#define ROWS 4
#define COLUMNS 24
#include "kernels/gemm/cpu/tile_template.h"

#include "kernels/gemm/cpu/thin_template.h"

void gemm_avx2(const host_call *call)
{
    static const tile_kernel tiles[] = {{6, 16, tile_6x16}, {4, 24, tile_4x24}};
    static const micro_kernels kernels = {tiles, sizeof tiles / sizeof *tiles, along_lines,
                                          across_lines};
    gemm_drive(call, &kernels);
}

#else

/* Never selected, since the manifest requires avx2; the list of variants still links to it. */
void gemm_avx2(const host_call *call)
{
    (void)call;
}

#endif
