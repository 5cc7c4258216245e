/* A warpgroup's matrix product, of decoded codes in registers by activations in shared memory. */
#pragma once
#include "sums.cuh"

#if ACT_BYTES == 1
#define WGMMA_FORM "k32.s32.s8.s8"
#define WGMMA_OPTIONS ""
#else
#define WGMMA_FORM "k16.f32." QUOTED(ACT) "." QUOTED(ACT)
#define WGMMA_OPTIONS ", 1, 1, 0"
#endif

#include "../../common/cuda/register_product.cuh"

/* The order of X's depths is fixed, and by it a lane must have every fourth register that a row
 * decodes to. This collects the codes of those from a pack. */
DEVICE u32 own_codes(Run<u32, 4> pack)
{
    constexpr int bits = 32 / word_registers;
    const u32 lane = lane_index() % 4;
    const u32 picks = bits == 16  ? 0x10 + 0x22 * lane
                      : bits == 8 ? 0x40 + 0x11 * lane
                                  : 0x6240 + 0x1111 * (lane / 2);
    const u32 front = pick_bytes(pack.at[0], pack.at[1], picks);
    const u32 back = pick_bytes(pack.at[2], pack.at[3], picks);
    const u32 even = pick_bytes(front, back, 0x5410), odd = pick_bytes(front, back, 0x7632);
    const u32 place = lane % 2 * 4;
    return bits == 4 ? blend(0x0F0F0F0F, even >> place, odd << (4 - place)) : even;
}
