/* A warpgroup's matrix product, of decoded codes in registers by activations in shared memory. */
#pragma once
#include "../../common/cuda/warpgroup.cuh"
#include "sums.cuh"

#if ACT_BYTES == 1
#define WGMMA_FORM "k32.s32.s8.s8"
#define WGMMA_OPTIONS ""
#else
#define WGMMA_FORM "k16.f32.f16.f16"
#define WGMMA_OPTIONS ", 1, 1, 0"
#endif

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

/* The compiler takes a product as done once it has started, and moves arithmetic freely past its
 * fence and its wait. It cannot move that on these registers past this. */
DEVICE void pin(Strip &sums)
{
    asm volatile("" : OF_WIDTH(OPERANDS_, BLOCK_M)(SUM_KIND));
}

DEVICE void pin(Decoded &codes)
{
    UNROLL for (int i = 0; i < word_registers; i++)
        asm volatile("" : "+r"(codes.at[i]));
}

/* Takes two registers for each half of the strip. Unless it `adds`, it overwrites the sums. The
 * registers go in as pairs, since only three operands can come before the sums. */
DEVICE void start_product(Strip &sums, const u32 *upper, const u32 *lower, u64 x, bool adds)
{
    u64 pairs[2];
    UNROLL for (int i = 0; i < 2; i++)
        asm("mov.b64 %0, {%1, %2};" : "=l"(pairs[i]) : "r"(upper[i]), "r"(lower[i]));
#define START_PRODUCT(adds)                                                          \
    asm volatile("{\n"                                                               \
                 ".reg .b32 w<4>;\n"                                                 \
                 "mov.b64 {w0, w1}, %0;\n"                                           \
                 "mov.b64 {w2, w3}, %1;\n"                                           \
                 "wgmma.mma_async.sync.aligned.m64n" QUOTED(BLOCK_M) WGMMA_FORM " {" \
                 OF_WIDTH(REGISTERS_, BLOCK_M) "}, {w0, w1, w2, w3}, %2, "           \
                 #adds WGMMA_OPTIONS ";\n"                                           \
                 "}"                                                                 \
                 : "+l"(pairs[0]), "+l"(pairs[1]), "+l"(x),                          \
                   OF_WIDTH(OPERANDS_, BLOCK_M)(SUM_KIND))
    if (adds)
        START_PRODUCT(1);
    else
        START_PRODUCT(0);
}
