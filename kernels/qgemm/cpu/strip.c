#include "kernels/qgemm/cpu/strip.h"

#include <string.h>

static void find_scales(const problem *problem, const piece *piece, strip *strip)
{
    const weights *w = &problem->w;
    size_t first_block = piece->first / w->block_k, blocks = divide_up(piece->depth, w->block_k);
    strip->block_shift = __builtin_ctzll(w->block_k < problem->k ? w->block_k : MAX_PIECE_DEPTH);
    float *free_room = strip->widened;
    for (size_t i = 0, next_new = 0; i < PATCH_W_ROWS; i++) {
        if (i < next_new || i >= piece->w_rows) {
            strip->scales[i] = strip->scales[i - 1];
            continue;
        }
        size_t row = piece->w_row + i;
        widen_scales(problem, row, first_block, blocks, free_room);
        memset(free_room + blocks, 0, MOST_LANES * sizeof *free_room);
        strip->scales[i] = free_room;
        free_room += blocks + MOST_LANES;
        next_new = i + w->block_n - row % w->block_n;
    }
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
