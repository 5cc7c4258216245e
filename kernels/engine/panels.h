/* Dense weights as KTUNE_WEIGHTS_PANELS has them. A panel is 16 rows, with the same 32-bit word of
 * each in one cache line. Zeros fill up the last panel, and each row to whole steps of 16 words. */
#pragma once

#include "backends/support/numbers.h"

enum { PANEL_ROWS = 16, PANEL_WORD_BYTES = 4, PANEL_STEP_BYTES = 16 * PANEL_WORD_BYTES };

/* From one panel to the next, for rows of `depth` elements of `size` bytes. */
static inline size_t panel_elements(size_t depth, size_t size)
{
    return PANEL_ROWS * round_up(depth, PANEL_STEP_BYTES / size);
}

static inline size_t panel_index(size_t row, size_t column, size_t depth, size_t size)
{
    size_t in_word = PANEL_WORD_BYTES / size;
    return row / PANEL_ROWS * panel_elements(depth, size) +
           (column / in_word * PANEL_ROWS + row % PANEL_ROWS) * in_word + column % in_word;
}

/* KTUNE_WEIGHTS_WINOGRAD has 3 x 3 filters as 4 x 4 ones, for tiles of 2 x 2 results. */
enum { WINOGRAD_TILE = 2, WINOGRAD_SIDE = 4, WINOGRAD_TAPS = WINOGRAD_SIDE * WINOGRAD_SIDE };
