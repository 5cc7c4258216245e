/* The arguments, and where W's scales are applied.
 *
 * Weights are never scaled, only sums, so they stay exact whatever the scales' type and range.
 * Where a row has several scales (BLOCKWISE), a span of SPAN_DEPTH depths is summed and then
 * scaled. Else the row's sum is. Integer sums meet ternary's one scale last of all, in Output. */
#pragma once
#include "../../common/epilogue/cuda.cuh"
#include "decode.cuh"

#define SCALES_FROM(first_row) Scales{scales, first_row, n, block_n, scale_row_step}
#define OUTPUT \
    Output{y, n, residual, {has_bias != 0, activation, bias}, x_scales, is_integer ? f32(*scales) : 1}

/* All of W's scales, seen from row `first_row`. Rows past the edge repeat the last one. */
struct Scales {
    const SCALE *all;
    u32 first_row, n, block_n, row_step;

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
        return BLOCKWISE || is_integer ? 1 : f32(all[first_index(row)]);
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
