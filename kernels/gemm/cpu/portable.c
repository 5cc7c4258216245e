/* GEMM for any processor, in 16-byte vectors that the compiler maps to SSE2, NEON or scalars. */
#include "kernels/gemm/cpu/driver.h"

typedef float vector __attribute__((vector_size(16)));
#define TARGET
#define BROADCAST(x) ((vector){(x), (x), (x), (x)})
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define PREFETCH_B 0

#define TILE tile_4x8
#define ROWS 4
#define COLUMNS 8
#include "kernels/gemm/cpu/tile_template.h"

#define TILE tile_6x8
#define ROWS 6
#define COLUMNS 8
#include "kernels/gemm/cpu/tile_template.h"

#include "kernels/gemm/cpu/thin_template.h"

void gemm_portable(const host_call *call)
{
    static const tile_kernel tiles[] = {{4, 8, tile_4x8}, {6, 8, tile_6x8}};
    static const micro_kernels kernels = {tiles, sizeof tiles / sizeof *tiles, along_lines,
                                          across_lines};
    gemm_drive(call, &kernels);
}
