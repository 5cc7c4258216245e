#include "kernels/qgemm/cpu/strip.h"

#include <string.h>

/* Each row of the grid is followed by zeros. Those of the next patch are prefetched. */
static void widen_grid(const problem *problem, matrix grid, float *out_scales, size_t step)
{
    problem->kernels->copy(out_scales, step, &grid);
    size_t size = size_of(grid.type);
    for (size_t row = 0; row < grid.rows; row++) {
        memset(out_scales + row * step + grid.columns, 0, MOST_LANES * sizeof(float));
        for (size_t byte = 0; byte < grid.columns * size; byte += LINE_BYTES)
            prefetch_beyond(grid.data, (grid.rows + row) * grid.row_step * size + byte);
    }
}

/* Blocks that are no power of two are split into parts that are, from the piece's first on. */
static void repeat_scales(float *scales, size_t first_part, size_t parts, size_t parts_in_block)
{
    size_t skipped = first_part % parts_in_block, last = skipped + parts - 1;
    size_t block = last / parts_in_block, within = last % parts_in_block;
    for (size_t part = parts; part-- > 0;) {
        scales[part] = scales[block];
        block -= within == 0;
        within = within == 0 ? parts_in_block - 1 : within - 1;
    }
    memset(scales + parts, 0, MOST_LANES * sizeof(float));
}

static void find_scales(const problem *problem, const piece *piece, strip *strip)
{
    const weights *w = &problem->w;
    size_t top = piece->w_row / w->block_n, left = piece->first / w->block_k;
    size_t rows = divide_up(piece->w_row + piece->w_rows, w->block_n) - top;
    size_t shift = __builtin_ctzll(w->block_k < problem->k ? w->block_k : MAX_PIECE_DEPTH);
    size_t parts = ((piece->depth - 1) >> shift) + 1, step = parts + MOST_LANES;
    size_t columns = divide_up(piece->first + piece->depth, w->block_k) - left;
    for (size_t offsets = 0; offsets <= (w->block_count > 0); offsets++) {
        float *widened = strip->widened + offsets * MAX_STRIP_SCALES;
        size_t corner = offsets * w->block_count + top * w->scale_row_step + left;
        if (!w->sub_blocks)
            widen_grid(problem,
                       row_major(w->scales + corner * size_of(w->scale_type), w->scale_type, rows,
                                 columns, w->scale_row_step),
                       widened, step);
        for (size_t row = 0; row < rows && w->sub_blocks; row++) {
            widen_scales(problem, offsets, top + row, left, columns, widened + row * step);
            prefetch_beyond(w->multipliers, corner + (rows + row) * w->scale_row_step);
        }
        for (size_t row = 0; row < rows && columns < parts; row++)
            repeat_scales(widened + row * step, piece->first >> shift, parts, w->block_k >> shift);
    }

    const float *scales = strip->widened;
    for (size_t i = 0, next = (top + 1) * w->block_n - piece->w_row; i < PATCH_W_ROWS; i++) {
        if (i == next && i < piece->w_rows) {
            scales += step;
            next += w->block_n;
        }
        strip->scales[i] = scales;
    }
    strip->block_shift = shift;
}

void find_strip(const problem *problem, const piece *piece, strip *out_strip)
{
    const weights *w = &problem->w;
    size_t row_bytes = row_bytes_of(w), start = piece->first * w->slot_bits / 8;
    out_strip->type = w->type;
    out_strip->values = w->values;
    out_strip->rows = piece->w_rows;
    out_strip->depth = piece->depth;
    for (size_t i = 0; i < PATCH_W_ROWS; i++)
        out_strip->codes[i] =
            w->codes + (piece->w_row + min_u64(i, piece->w_rows - 1)) * row_bytes + start;
    bool is_last = piece->first + piece->depth == problem->k;
    out_strip->ahead = is_last ? PATCH_W_ROWS * row_bytes - start : piece->depth * w->slot_bits / 8;
    find_scales(problem, piece, out_strip);
}
