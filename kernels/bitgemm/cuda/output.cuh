/* How the matrix units' counts reach C. They count the ones in a & b for every pair of a plane of
 * A and one of B. An element is `weight` times the ones in its planes, less 1; so its products add
 * up to weight^2 count - weight (the ones in the row + those in the column) + k. */
#pragma once

#define ACC int
#include "../../common/cuda/patch.cuh"

/* An operand is read in units of 16 bits, as GEMM's are. */
using DTYPE = u16;

DEVICE f32 load_scale(const u8 *bytes)
{
    return __uint_as_float(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | u32(bytes[3]) << 24);
}

struct Operands {
    u32 m, n, k;
    const int *row_ones, *column_ones;
    f32 scale;
};

/* A warp's patches that lie side by side, from `top` and `left` on. */
class Output {
    static constexpr int weight = 2 / PLANES;

    const Operands &operands;
    u32 top, first;
    int row_terms[2];

  public:
    DEVICE Output(const Operands &operands, u32 top, u32 left)
        : operands(operands), top(top), first(left + Patch::column())
    {
        UNROLL for (int half = 0; half < 2; half++) {
            const u32 row = min(top + Patch::row(half), operands.m - 1);
            row_terms[half] = int(operands.k) - weight * __ldg(operands.row_ones + row);
        }
    }

    DEVICE Run<f32, 2> finish(const Patch *counts, int patch, int half) const
    {
        const int2 ones = __ldg(reinterpret_cast<const int2 *>(operands.column_ones + first) + 4 * patch);
        const Run<int, 2> count = counts[patch].halves[half];
        return {f32(row_terms[half] + weight * (weight * count.at[0] - ones.x)) * operands.scale,
                f32(row_terms[half] + weight * (weight * count.at[1] - ones.y)) * operands.scale};
    }

    /* With PAIRED, the rows of C consist of aligned pairs. */
    template <int patches> DEVICE void write(const Patch (&counts)[patches], f32 *c) const
    {
        UNROLL for (int patch = 0; patch < patches; patch++) {
            UNROLL for (int half = 0; half < 2; half++) {
                const Run<f32, 2> pair = finish(counts, patch, half);
                const u32 row = top + Patch::row(half);
                const int room = row < operands.m ? int(operands.n - first) : 0;
                f32 *to = c + u64(row) * operands.n + first + 8 * patch;
                if (PAIRED && 8 * patch < room)
                    run_at<2>(to) = pair;
                UNROLL for (int i = 0; i < 2; i++)
                    if (!PAIRED && 8 * patch + i < room)
                        to[i] = pair.at[i];
            }
        }
        __syncwarp();
    }
};

#define OPERANDS                                                     \
    Operands{m, n, k, (const int *)ones, (const int *)ones + b_line, \
             load_scale(a_scale) * load_scale(b_scale)}
