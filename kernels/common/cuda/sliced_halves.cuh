/* A sliced product of halves, in which each warp sums 16 rows of the tile.
 *
 * Needs: what sliced.yaml gives.
 * Gives: StripWarp, for sliced.cuh's multiply_slice. */
#pragma once
#include "shared_product.cuh"

#include "sliced.cuh"

struct StripWarp {
    const u32 index;
    Strip sums = {};

    DEVICE void sum(Pipeline &pipeline, u32 steps)
    {
        if (steps > 0)
            pipeline.consume(sums, index, steps);
    }

    DEVICE void stage_sums(u32 rows) const
    {
        if (16 * index < rows)
            UNROLL for (int j = 0; j < BLOCK_N / 8; j++)
                stage_patch(sums[j], 0, 16 * index, 8 * j);
    }
};
