/* Hopper's product of 64 lines in a warpgroup's registers by WIDTH lines in shared memory, and the
 * ring through which those arrive.
 *
 * Needs: WIDTH, WARPGROUPS, STAGES and SHARED_BYTES; and the macros WGMMA_FORM and WGMMA_OPTIONS,
 *        for the instruction, and SUM_KIND, for its sums.
 * Gives: pin, start_product, DEFINE_PRODUCT, Slot, and take_turn and end_turn. */
#pragma once
#include "tma.cuh"
#include "warpgroup.cuh"

/* The compiler takes a product as done once it has started, and moves arithmetic freely past its
 * fence and its wait. It cannot move that on these registers past this. */
template <int count> DEVICE void pin(Patch (&sums)[count])
{
    UNROLL for (int i = 0; i < count; i++)
        asm volatile("" : PATCH_OPERANDS(SUM_KIND, sums[i]));
}

template <int count> DEVICE void pin(u32 (&words)[count])
{
    UNROLL for (int i = 0; i < count; i++)
        asm volatile("" : "+r"(words[i]));
}

/* The registers go in as pairs, since only three operands can come before the sums. */
#define START_PRODUCT(width, options)                                              \
    asm volatile("{\n"                                                             \
                 ".reg .b32 w<4>;\n"                                               \
                 "mov.b64 {w0, w1}, %0;\n"                                         \
                 "mov.b64 {w2, w3}, %1;\n"                                         \
                 "wgmma.mma_async.sync.aligned.m64n" QUOTED(width) WGMMA_FORM " {" \
                 OF_WIDTH(REGISTERS_, width) "}, {w0, w1, w2, w3}, %2, "           \
                 options ";\n"                                                     \
                 "}"                                                               \
                 : "+l"(pairs[0]), "+l"(pairs[1]), "+l"(other),                    \
                   OF_WIDTH(OPERANDS_, width)(SUM_KIND))

/* A product takes two registers for each half of the strip. Unless it `adds`, it overwrites the sums. */
#define DEFINE_PRODUCT(name, width, options)                                                 \
    DEVICE void name(Patch (&sums)[width / 8], const u32 *upper, const u32 *lower, u64 other, \
                     bool adds)                                                              \
    {                                                                                        \
        u64 pairs[2];                                                                        \
        UNROLL for (int i = 0; i < 2; i++)                                                   \
            asm("mov.b64 %0, {%1, %2};" : "=l"(pairs[i]) : "r"(upper[i]), "r"(lower[i]));    \
        if (adds)                                                                            \
            START_PRODUCT(width, "1" options);                                               \
        else                                                                                 \
            START_PRODUCT(width, "0" options);                                               \
    }

DEFINE_PRODUCT(start_product, WIDTH, WGMMA_OPTIONS)

/* The ring's place for a slice's step number `count`. The barriers end the shared memory. A new
 * barrier counts the lap before the first as ended. */
template <typename Stage> struct Slot {
    Stage &stage;
    Barrier &filled, &freed;
    u32 lap;

    static DEVICE Slot of(u32 count)
    {
        const u32 index = count % STAGES;
        Barrier *barriers = reinterpret_cast<Barrier *>(shared_memory + SHARED_BYTES) - 2 * STAGES;
        return {reinterpret_cast<Stage *>(shared_memory)[index], barriers[index],
                barriers[STAGES + index], count / STAGES % 2};
    }

    /* For one thread, before the block meets. Each warp that multiplies frees a stage once. */
    static DEVICE void init_all(u32 fillers)
    {
        UNROLL for (u32 i = 0; i < STAGES; i++) {
            of(i).filled.init(fillers);
            of(i).freed.init(4 * WARPGROUPS);
        }
        publish_to_tma();
    }

    DEVICE void free() const
    {
        __syncwarp();
        if (lane_index() == 0)
            freed.arrive();
    }
};

/* Two warpgroups take turns to start their products, so that one has the matrix units while the
 * other prepares its operand or adds up its sums. Barriers 2 and 3 are theirs. */
DEVICE void take_turn(u32 warp, bool is_first)
{
    if (WARPGROUPS == 2 && warp >= 4)
        asm volatile("bar.sync 3, 256;" ::: "memory");
    else if (WARPGROUPS == 2 && !is_first)
        asm volatile("bar.sync 2, 256;" ::: "memory");
}

DEVICE void end_turn(u32 warp, bool is_last)
{
    if (WARPGROUPS == 2 && warp < 4)
        asm volatile("bar.arrive 3, 256;" ::: "memory");
    else if (WARPGROUPS == 2 && !is_last)
        asm volatile("bar.arrive 2, 256;" ::: "memory");
}
