/* A product on Hopper in which a block takes a tile of C and a slice of k, as split_k.cuh says. Its
 * operands arrive as pipeline.cuh says.
 *
 * Needs: what sliced.yaml gives; and a Warp, made from its index, that can `sum` a pipeline's steps and
 *        then `stage_sums` for so many rows of the tile.
 * Gives: SLICED, the kernel's attributes; and multiply_slice, its whole body. */
#pragma once
#include "pipeline.cuh"
#include "sliced_output.cuh"

#define SLICED __launch_bounds__(THREADS, RESIDENT) CLUSTER_SHAPE(1, 1, CLUSTER)

template <typename Warp, typename Sources>
DEVICE void multiply_slice(const Sources &sources, const Slice &slice, const Output &output,
                           ACC *partial = nullptr)
{
    const u32 index = warp_index();
    Pipeline pipeline(sources, index);

    if (index == consumer_warps) {
        if (is_elected())
            pipeline.produce(sources, slice, slice.first_step, slice.steps);
        __syncwarp();
    } else {
        Warp warp{index};
        warp.sum(pipeline, slice.steps);
        asm volatile("bar.sync 1, %0;" : : "n"(32 * consumer_warps) : "memory");
        warp.stage_sums(min(BLOCK_M, output.m - slice.top));
    }
    write_staged(slice, output, partial);
}
