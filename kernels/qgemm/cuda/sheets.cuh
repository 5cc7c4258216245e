/* How a tile's BLOCKWISE scales reach shared memory. A step needs only a few bytes of each row's,
 * which is a slow way to read memory. So they come in sheets that last for SHEET_STEPS steps, along
 * with the first of those. The ring is at most one step longer, so two sheets are enough. */
#pragma once
#include "../../common/cuda/copy_async.cuh"
#include "operands.cuh"

constexpr u32 stage_spans = BLOCK_K / SPAN_DEPTH;
static_assert(STAGES <= SHEET_STEPS + 1);

/* A copy moves whole, aligned words, so a row of a sheet may begin with scales that it has no use
 * for. The sheets follow the ring. */
class Sheet {
    static constexpr u32 in_word = 4 / sizeof(SCALE), count = BLOCK_N * SHEET_PITCH;

    SCALE words[count * in_word];

    static DEVICE Sheet &of(u32 step)
    {
        return reinterpret_cast<Sheet *>(shared_memory + RING_BYTES)[step / SHEET_STEPS % 2];
    }

    static DEVICE u32 first_block(u32 step)
    {
        return (step - step % SHEET_STEPS) * stage_spans / SCALE_SPANS / in_word * in_word;
    }

  public:
    /* `threads` call this for every step of a slice. What lies past a row's end becomes zero. */
    template <u32 threads>
    static DEVICE void fetch(const Scales &scales, u32 thread, u32 first_step, u32 step)
    {
        if (step != first_step && step % SHEET_STEPS != 0)
            return;
        NO_UNROLL for (u32 word = thread; word < count; word += threads) {
            const u32 first = scales.first_index(word / SHEET_PITCH);
            const u32 index = (first / in_word + word % SHEET_PITCH) * in_word + first_block(step);
            const u32 end = max(first + scales.row_step, index);
            copy_async<4>(of(step).words + word * in_word, scales.all + index,
                          min(end - index, in_word) * sizeof(SCALE));
        }
    }

    /* Where a row's scales begin, in every sheet. */
    static DEVICE u32 place(const Scales &scales, u32 row)
    {
        return row * SHEET_PITCH * in_word + scales.first_index(row) % in_word;
    }

    static DEVICE f32 scale(u32 place, u32 step, u32 span)
    {
        const u32 block = (step * stage_spans + span) / SCALE_SPANS;
        return f32((of(step).words + (block - first_block(step)))[place]);
    }
};
