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
};

/* Before await_inputs, a thread for each of a block's rows of W asks for `bytes` of its codes from
 * `first_byte` on, and the first two for the rows' scales and their offsets. */
template <u32 rows>
DEVICE void prefetch_weights(const u8 *values, const Scales &scales, u32 k, u32 first_byte, u32 bytes)
{
    const u32 pitch = k / in_byte;
    const u32 row = scales.first_row + threadIdx.x;
    if (threadIdx.x < rows && row < scales.n && first_byte < pitch)
        prefetch_to_l2(values + u64(row) * pitch + first_byte, min(bytes, pitch - first_byte));
    if (threadIdx.x <= DTYPE_HAS_OFFSETS) {
        const u32 first = scales.first_index(0) + threadIdx.x * scales.count();
        const u32 count = scales.first_index(rows - 1) + scales.row_step - scales.first_index(0);
        constexpr u32 sharers = SUB_BLOCKS ? SUB_BLOCKS : 1;
        prefetch_to_l2(scales.all + first / sharers, count / sharers * sizeof(SCALE));
        if (SUB_BLOCKS)
            prefetch_to_l2(scales.multipliers + first, count);
    }
}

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
