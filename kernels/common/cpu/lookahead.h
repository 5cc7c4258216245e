/* Prefetching that is spread over the turns of a loop, so that reading and arithmetic overlap. */
#pragma once

#include "backends/support/numbers.h"
#include "kernels/common/cpu/isa.h"

/* A place in rows of memory. One of zeros fetches nothing. */
typedef struct lookahead {
    const char *row;
    size_t offset, row_bytes, step_bytes, rows_left, lines_per_turn;
} lookahead;

static inline lookahead look_at(const char *first, size_t rows, size_t bytes, size_t step_bytes,
                                size_t turns)
{
    bool aligned = ((uintptr_t)first | step_bytes) % LINE_BYTES == 0;
    size_t lines = divide_up(bytes + (aligned ? 0 : LINE_BYTES - 1), LINE_BYTES);
    return (lookahead){.row = first,
                       .row_bytes = lines * LINE_BYTES,
                       .step_bytes = step_bytes,
                       .rows_left = bytes ? rows : 0,
                       .lines_per_turn = divide_up(rows * lines, max_u64(turns, 1))};
}

/* One turn, which brings a few cache lines into L2. */
static inline __attribute__((always_inline)) void look_ahead(lookahead *at)
{
    size_t offset = at->offset;
    for (size_t lines = at->lines_per_turn; lines > 0 && at->rows_left > 0; lines--) {
        __builtin_prefetch(at->row + offset, 0, INTO_L2);
        offset += LINE_BYTES;
        if (offset >= at->row_bytes) {
            offset = 0;
            at->row += at->step_bytes;
            at->rows_left--;
        }
    }
    at->offset = offset;
}
