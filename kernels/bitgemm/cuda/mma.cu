/* bitgemm on the matrix units of Ampere and later GPUs, from what pack.kc has left. A warp computes
 * BLOCK_M by WARP_N elements of C, and a block's warps lie side by side.
 *
 * The order of a line's bits does not matter, so each lane loads 16 consecutive bytes of a stage
 * straight into its fragments. Lanes 0 and 1 of four then have a ternary line's first plane, and
 * lanes 2 and 3 its last. A second turn, in which they trade places in B, gives the mixed pairs. */
#include "output.cuh"

using Words = Run<u32, 4>;

DEVICE void count_common_ones(Patch &sums, const Words (&a)[2], const Words &b)
{
    UNROLL for (int i = 0; i < 4; i += 2)
        asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : PATCH_OPERANDS("+r", sums)
            : "r"(a[0].at[i]), "r"(a[1].at[i]), "r"(a[0].at[i + 1]), "r"(a[1].at[i + 1]),
              "r"(b.at[i]), "r"(b.at[i + 1]));
}

extern "C" __global__ void __launch_bounds__(32 * BLOCK_N / WARP_N)
    bitgemm(PARAMETERS)
{
    const u32 down = divide_up(m, BLOCK_M);
    const u32 top = blockIdx.x % down * BLOCK_M;
    const u32 left = blockIdx.x / down * BLOCK_N + warp_index() * WARP_N;
    const auto load = [&](u32 first_line, u32 word) {
        return run_at<4>(packed + min(first_line + Patch::row(0), lines - 1) * pitch + word);
    };

    Patch sums[BLOCK_M / 16][WARP_N / 8] = {};
    for (u32 stage = 0; stage < pitch; stage += 16) {
        const u32 word = stage + lane_index() % 4 * 4;
        Words a[BLOCK_M / 16][2];
        UNROLL for (int i = 0; i < BLOCK_M / 8; i++)
            a[i / 2][i % 2] = load(top + 8 * i, word);
        UNROLL for (int j = 0; j < WARP_N / 8; j++) {
            UNROLL for (int turn = 0; turn < PLANES; turn++) {
                const Words b = load(b_line + left + 8 * j, word ^ 8 * turn);
                UNROLL for (int i = 0; i < BLOCK_M / 16; i++)
                    count_common_ones(sums[i][j], a[i], b);
            }
        }
    }

    const Operands operands = OPERANDS;
    UNROLL for (int i = 0; i < BLOCK_M / 16; i++)
        Output(operands, top + 16 * i, left).write(sums[i], c);
}
