/* A warp's matrix product, with decoded codes as its first operand. */
#pragma once
#include "../../common/cuda/patch.cuh"
#include "decode.cuh"

#if ACT_BYTES == 1
#define MMA_FORM "m16n8k32.row.col.s32.s8.s8.s32"
#else
#define MMA_FORM "m16n8k16.row.col.f32." QUOTED(ACT) "." QUOTED(ACT) ".f32"
#endif

/* `upper` and `lower` are for the two halves of the patch. */
DEVICE void multiply_add(Patch &sums, const Decoded &upper, const Decoded &lower, const Decoded &x)
{
    UNROLL for (int i = 0; i < word_registers; i += 2)
        asm("mma.sync.aligned." MMA_FORM " "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : PATCH_OPERANDS(SUM_KIND, sums)
            : "r"(upper.at[i]), "r"(lower.at[i]), "r"(upper.at[i + 1]), "r"(lower.at[i + 1]),
              "r"(x.at[i]), "r"(x.at[i + 1]));
}
