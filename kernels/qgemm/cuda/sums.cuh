/* The sums of a tile of Y, while they are in a warp's registers.
 *
 * W is the matrix units' first operand, since only that one can come from registers, and a thin X
 * suits the second. So a patch's rows are rows of W, and its columns are rows of X. */
#pragma once
#include "../../common/cuda/split_k.cuh"
#include "sheets.cuh"

/* The 16-byte packs of codes in a span. */
constexpr int span_packs = SPAN_DEPTH / PACK;

/* The products of 16 rows of W with all of the tile's rows of X. */
constexpr int strip_patches = BLOCK_M / 8;
using Strip = Patch[strip_patches];

/* Asks for the first EARLY_BYTES of each of the slice's rows of codes, and for their scales. */
DEVICE void prefetch_slice(const u8 *values, const Scales &scales, u32 k, const Slice &slice)
{
    constexpr u32 step_bytes = BLOCK_K / in_byte;
    const u32 pitch = k / in_byte, first = min(slice.first_step * step_bytes, pitch);
    const u32 bytes = min(min(slice.steps * step_bytes, pitch - first), EARLY_BYTES);
    const u32 row = slice.left + lane_index() * (THREADS / 32) + threadIdx.x / 32;
    if (row < min(slice.left + BLOCK_N, scales.n))
        prefetch_to_l2(values + u64(row) * pitch + first, bytes);
    if (threadIdx.x == 0)
        scales.prefetch(BLOCK_N);
}

/* A warp's STRIPS strips, which begin at row `first_row` of the tile's part of W. */
class Sums {
    u32 places[STRIPS][2];
    ACC row_scales[STRIPS][2];

    DEVICE u32 row(int strip, int half) const
    {
        return first_row + 16 * strip + Patch::row(half);
    }

  public:
    const u32 first_row;
    Strip strips[STRIPS] = {};

    DEVICE Sums(const Scales &scales, u32 first_row) : first_row(first_row)
    {
        UNROLL for (int strip = 0; strip < STRIPS; strip++) {
            UNROLL for (int half = 0; half < 2; half++) {
                places[strip][half] = Sheet::place(scales, row(strip, half));
                row_scales[strip][half] = scales.of_whole_row(row(strip, half));
            }
        }
    }

    /* For the two halves of a strip. */
    DEVICE Run<f32, 2> span_scales(int strip, u32 step, u32 span) const
    {
        return {Sheet::scale(places[strip][0], step, span),
                Sheet::scale(places[strip][1], step, span)};
    }

    DEVICE void add_span(int strip, const Strip &terms, Run<f32, 2> scales)
    {
        UNROLL for (int j = 0; j < strip_patches; j++)
            UNROLL for (int half = 0; half < 2; half++)
                UNROLL for (int i = 0; i < 2; i++)
                    strips[strip][j].halves[half].at[i] +=
                        scales.at[half] * terms[j].halves[half].at[i];
    }

    /* Turns the patches round, into Y's order. This overwrites the ring. */
    DEVICE void stage(u32 layer) const
    {
        UNROLL for (int strip = 0; strip < STRIPS; strip++)
            UNROLL for (int j = 0; j < strip_patches; j++)
                UNROLL for (int half = 0; half < 2; half++)
                    UNROLL for (int i = 0; i < 2; i++)
                        *staged_sum(layer, 8 * j + Patch::column() + i, row(strip, half)) =
                            row_scales[strip][half] * strips[strip][j].halves[half].at[i];
    }
};
