/* The arguments, and where W's scales are applied.
 *
 * Weights are never scaled, only sums, so they stay exact whatever the scales' type and range.
 * Where a row has several scales (BLOCKWISE), a span of SPAN_DEPTH depths is summed and then
 * scaled. Else the row's sum is. Integer sums meet ternary's one scale last of all, in Output. */
#pragma once
#include "../../common/epilogue/cuda.cuh"
#include "decode.cuh"

#define SCALES_FROM(first_row) \
    Scales{scales, first_row, n, block_n, scale_row_step, (const i8 *)values + n * (k / in_byte)}
#define OUTPUT \
    Output{y, n, residual, {has_bias != 0, activation, bias}, x_scales, is_integer ? f32(*scales) : 1}

/* All of W's scales, seen from row `first_row`. Rows past the edge repeat the last one. */
struct Scales {
    const SCALE *all;
    u32 first_row, n, block_n, row_step;
    const i8 *multipliers; /* of sub-blocks */

    /* Offsets are numbered on from the scales. */
    DEVICE f32 at(u32 index) const
    {
        return SUB_BLOCKS ? f32(all[index / max(SUB_BLOCKS, 1)]) * multipliers[index] : f32(all[index]);
    }

    DEVICE u32 count() const
    {
        return (ROWS_SHARE_SCALES ? divide_up(n, block_n) : n) * row_step;
    }

    DEVICE u32 row_of_w(u32 row) const
    {
        return min(first_row + row, n - 1);
    }

    DEVICE u32 first_index(u32 row) const
    {
        return row_of_w(row) / (ROWS_SHARE_SCALES ? block_n : 1) * row_step;
    }

    DEVICE ACC of_whole_row(u32 row) const
    {
        return BLOCKWISE || DTYPE_HAS_OFFSETS || is_integer ? 1 : at(first_index(row));
    }

    /* Those of some rows, for one thread before await_inputs. */
    DEVICE void prefetch(u32 rows) const
    {
        constexpr u32 sharers = SUB_BLOCKS ? SUB_BLOCKS : 1;
        const u32 length = first_index(rows - 1) + row_step - first_index(0);
        UNROLL for (u32 kind = 0; kind <= DTYPE_HAS_OFFSETS; kind++) {
            const u32 first = first_index(0) + kind * count();
            prefetch_to_l2(all + first / sharers, length / sharers * sizeof(SCALE));
            if (SUB_BLOCKS)
                prefetch_to_l2(multipliers + first, length);
        }
    }
};

/* Y's rows consist of whole, aligned runs of RUN_C. */
struct Output {
    OUT *y;
    u32 n;
    const OUT *residual;
    Epilogue<OUT> epilogue;
    const f32 *x_scales;
    f32 w_scale;

    DEVICE void operator()(u32 row, u32 column, Run<ACC, RUN_C> sums) const
    {
        if (column >= n)
            return;
        const f32 factor = is_integer ? w_scale * x_scales[row] : decoded_unit;
        Run<OUT, RUN_C> results = {};
        if (HAS_RESIDUAL)
            results = run_at<RUN_C>(residual + u64(row) * n + column);
        UNROLL for (int i = 0; i < RUN_C; i++)
            results.at[i] = epilogue(factor * f32(sums.at[i]), column + i, results.at[i]);
        run_at<RUN_C>(y + u64(row) * n + column) = results;
    }
};
