/* GEMM in f64 on Hopper. A block takes a tile of C and a slice of k, as split_k.cuh says, and its
 * operands arrive as pipeline.cuh says. Each of eight warps sums half of the tile's rows by a quarter
 * of its columns. B is the instruction's first operand, so that the rows come in eights. */
#include "../../common/cuda/sliced_output.cuh"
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

    DEVICE void stage_sums() const
    {
        UNROLL for (int j = 0; j < warp_bands; j++)
            UNROLL for (int i = 0; i < row_bands; i++)
                stage_turned_patch(sums[j][i], 0, 16 * i + 8 * half, 16 * (first_band + j));
    }
};

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) CLUSTER_SHAPE(1, 1, CLUSTER)
    gemm(PARAMETERS)
{
    const Slice slice(k, CLUSTER);
    const u32 index = warp_index();
    Pipeline pipeline(MATRICES, index);

    if (index == consumer_warps) {
        if (is_elected())
            pipeline.produce(MATRICES, slice, slice.first_step, slice.steps);
        __syncwarp();
    } else {
        Warp warp{index / 4, index % 4 * warp_bands};
        pipeline.consume_each(slice.steps, [&](const Stage &stage) { warp.multiply(stage); });
        asm volatile("bar.sync 1, %0;" : : "n"(32 * consumer_warps) : "memory");
        warp.stage_sums();
    }
    write_staged(slice, OUTPUT_OF(slice.product), nullptr);
}
