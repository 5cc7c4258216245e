/* GEMM for AVX-512. A tile keeps its sums in 24 of the 32 registers. */
#include "kernels/gemm/cpu/driver.h"

#if defined(__x86_64__)

#include <immintrin.h>

typedef __m512 vector;
#define TARGET __attribute__((target("avx512f")))
#define BROADCAST _mm512_set1_ps
#define MULTIPLY_ADD _mm512_fmadd_ps
#define PREFETCH_B 1

#define TILE tile_12x32
#define ROWS 12
#define COLUMNS 32
#include "kernels/gemm/cpu/tile_template.h"

#define TILE tile_8x48
#define ROWS 8
#define COLUMNS 48
#include "kernels/gemm/cpu/tile_template.h"

#define TILE tile_6x64
#define ROWS 6
#define COLUMNS 64
#include "kernels/gemm/cpu/tile_template.h"

#include "kernels/gemm/cpu/thin_template.h"

void gemm_avx512(const host_call *call)
{
    static const tile_kernel tiles[] = {
        {12, 32, tile_12x32}, {8, 48, tile_8x48}, {6, 64, tile_6x64}};
    static const micro_kernels kernels = {tiles, sizeof tiles / sizeof *tiles, along_lines,
                                          across_lines};
    gemm_drive(call, &kernels);
}

#else

/* Never selected, since the manifest requires avx512; the list of variants still links to it. */
void gemm_avx512(const host_call *call)
{
    (void)call;
}

#endif
