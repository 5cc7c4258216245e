/* Every matrix instruction leaves its sums in patches of 16 rows by 8 columns. A lane has two
 * neighbours in the upper half of a patch, and the two that lie 8 rows below them.
 *
 * Needs: ACC, the type of the sums.
 * Gives: Patch and PATCH_OPERANDS. */
#pragma once
#include "base.cuh"

struct Patch {
    Run<ACC, 2> halves[2];

    static DEVICE u32 row(int half)
    {
        return 8 * half + lane_index() / 4;
    }

    static DEVICE u32 column()
    {
        return lane_index() % 4 * 2;
    }
};

#define PATCH_OPERANDS(kind, patch)                               \
    kind((patch).halves[0].at[0]), kind((patch).halves[0].at[1]), \
        kind((patch).halves[1].at[0]), kind((patch).halves[1].at[1])
