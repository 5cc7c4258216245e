/* GEMM in f64 on Hopper. Each of eight warps sums half of the tile's rows by a quarter of its columns.
 * B is the instruction's first operand, so that the rows come in eights. */
#include "../../common/cuda/sliced.cuh"
#include "arguments.cuh"
#include "maps.cuh"
#include "mma.cuh"

constexpr int warp_bands = BLOCK_N / 64, row_bands = BLOCK_M / 16;

/* A band is 16 lines. This gives the lane's element of a quarter of the depths, in the first band. An
 * instruction's depths can come in any order that both operands agree on, and in every layout this
 * one spreads a warp's reads over the banks. */
template <int lines, bool along_k>
DEVICE const f64 *own_element(const Tile<lines, along_k> &tile, u32 line, u32 quarter)
{
    const u32 depth = lane_index() % 4 * 5 ^ quarter;
    return along_k ? &tile.at[0][line][depth ^ line % 8 * 2] : &tile.at[0][depth][line ^ depth % 8 * 2];
}

struct Warp {
    const u32 half, first_band; /* of each band of rows; and of the columns */
    Patch sums[warp_bands][row_bands] = {};

    DEVICE explicit Warp(u32 index) : half(index / 4), first_band(index % 4 * warp_bands) {}

    DEVICE void multiply(const Stage &stage)
    {
        constexpr int band = 16 * BLOCK_K;
        UNROLL for (int turn = 0; turn < 4; turn += 2) {
            f64 from_b[warp_bands][4];
            UNROLL for (int j = 0; j < warp_bands; j++)
                UNROLL for (int q = 0; q < 4; q++)
                    from_b[j][q] = (own_element(stage.b, Patch::row(q % 2), turn + q / 2) +
                                    first_band * band)[j * band];
            UNROLL for (int i = 0; i < row_bands; i++) {
                const f64 from_a[] = {own_element(stage.a, Patch::row(half), turn)[i * band],
                                      own_element(stage.a, Patch::row(half), turn + 1)[i * band]};
                UNROLL for (int j = 0; j < warp_bands; j++)
                    multiply_add(sums[j][i], from_b[j], from_a);
            }
        }
    }

    DEVICE void sum(Pipeline &pipeline, u32 steps)
    {
        pipeline.consume_each(steps, [&](const Stage &stage) { multiply(stage); });
    }

    DEVICE void stage_sums(u32) const
    {
        UNROLL for (int j = 0; j < warp_bands; j++)
            UNROLL for (int i = 0; i < row_bands; i++)
                stage_turned_patch(sums[j][i], 0, 16 * i + 8 * half, 16 * (first_band + j));
    }
};

extern "C" __global__ void SLICED gemm(PARAMETERS)
{
    const Slice slice(k, CLUSTER);
    multiply_slice<Warp>(MATRICES, slice, OUTPUT_OF(slice.product));
}
