/* The order in which clusters take the tiles of C. A stack has a tile for each block of a cluster,
 * one above the other.
 *
 * Needs: BLOCK_M, BLOCK_N and CLUSTER.
 * Gives: Place, Stacks and FOR_EACH_OWN. */
#pragma once
#include "base.cuh"

struct Place {
    u32 product, top, left;
};

/* Stacks are counted down the columns of a band, and band after band. So those that run at once
 * cover a square of C, and share most of what they read in the L2 cache. */
struct Stacks {
    static constexpr u32 height = CLUSTER * BLOCK_M;
    static constexpr u32 band = 2048 / height;

    u32 down, across;

    DEVICE Place place(u32 index) const
    {
        const u32 in_product = index % (down * across);
        const u32 band_top = in_product / (band * across) * band;
        const u32 band_down = min(band, down - band_top);
        const u32 in_band = in_product - band_top * across;
        return {index / (down * across),
                (band_top + in_band % band_down) * height + blockIdx.x % CLUSTER * BLOCK_M,
                in_band / band_down * BLOCK_N};
    }
};

#define FOR_EACH_OWN(index, count) \
    NO_UNROLL for (u32 index = blockIdx.x / CLUSTER; index < count; index += gridDim.x / CLUSTER)
