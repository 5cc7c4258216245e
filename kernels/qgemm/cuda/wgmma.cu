/* qgemm on Hopper, for many rows of X.
 *
 * A block takes a tile of Y and a slice of k, as split_k.cuh says. Its last warpgroup, the producer,
 * has TMA fill a ring of STAGES stages, and copies the scales. The warps of the other two share out
 * the tile's rows of W. While one warpgroup has the matrix units, the other scales its last span's
 * sums and decodes its next. */
#include "wgmma.cuh"

constexpr u32 producers = 128, consumers = THREADS - producers;
constexpr u32 x_panels = BLOCK_K * ACT_BYTES / 128;

/* Both operands are swizzled, as TMA leaves them. */
struct Stage {
    u8 x[x_panels][BLOCK_M][128];
    u8 w[BLOCK_N][ROW_BYTES];

    /* Of this lane's row among the eight from `first_row`. */
    DEVICE Run<u32, 4> pack(u32 first_row, u32 index) const
    {
        const u32 own = Patch::row(0) * ROW_BYTES;
        const u8 *start = w[first_row] + own + (index ^ own / 128) * 16;
        return *reinterpret_cast<const Run<u32, 4> *>(start);
    }

    /* A description holds an address in units of 16 bytes, so an offset can simply be added. */
    DEVICE u64 describe_x(u32 byte) const
    {
        return describe_matrix(x, 16) + (byte / 128 * sizeof *x + byte % 128) / 16;
    }
};

static_assert(sizeof(Stage[STAGES]) == RING_BYTES);

using Ring = Slot<Stage>;

/* BLOCKWISE sums start afresh. */
DEVICE void multiply_span(Strip &sums, const Stage &stage, u32 first_row, u32 span, bool is_first,
                          bool is_last)
{
    const u32 warp = warp_index();
    Decoded upper[span_packs], lower[span_packs];
    UNROLL for (int i = 0; i < span_packs; i++) {
        upper[i] = decode(own_codes(stage.pack(first_row, span * span_packs + i)));
        lower[i] = decode(own_codes(stage.pack(first_row + 8, span * span_packs + i)));
        pin(upper[i].at);
        pin(lower[i].at);
    }
    take_turn(warp, is_first);
    begin_products();
    UNROLL for (int i = 0; i < span_packs; i++) {
        UNROLL for (int j = 0; j < word_registers; j += 2)
            start_product(sums, upper[i].at + j, lower[i].at + j,
                          stage.describe_x(((span * span_packs + i) * word_registers + j) * 16),
                          !BLOCKWISE || i > 0 || j > 0);
    }
    commit_products();
    end_turn(warp, is_last);
    await_products<0>();
    pin(sums);
}

DEVICE void consume(Sums &sums, const Slice &slice)
{
    Strip terms = {};
    NO_UNROLL for (u32 count = 0; count < slice.steps; count++) {
        const Ring slot = Ring::of(count);
        slot.filled.wait(slot.lap);
        UNROLL for (u32 span = 0; span < stage_spans; span++) {
            UNROLL for (int strip = 0; strip < STRIPS; strip++) {
                const u32 first_row = sums.first_row + 16 * strip;
                const bool is_first = count + span + strip == 0;
                const bool is_last =
                    count + 1 == slice.steps && span + 1 == stage_spans && strip + 1 == STRIPS;
                if (BLOCKWISE) {
                    const auto scales = sums.span_scales(strip, slice.first_step + count, span);
                    multiply_span(terms, slot.stage, first_row, span, is_first, is_last);
                    sums.add_span(strip, terms, scales);
                    pin(sums.strips[strip]);
                } else {
                    multiply_span(sums.strips[strip], slot.stage, first_row, span, is_first, is_last);
                }
            }
        }
        slot.free();
    }
}

/* A stage is filled once TMA's bytes and every producer's copies have come. */
DEVICE void produce(const Slice &slice, const TensorMap &x_map, const TensorMap &w_map,
                    const Scales &scales, bool is_first_warp)
{
    NO_UNROLL for (u32 count = 0; count < slice.steps; count++) {
        const u32 step = slice.first_step + count;
        const Ring slot = Ring::of(count);
        slot.freed.wait(slot.lap ^ 1);
        if (is_first_warp && is_elected()) {
            slot.filled.arrive_expecting(sizeof(Stage));
            load_box<1>(slot.stage.w, w_map, step * ROW_BYTES, slice.left, 0, slot.filled);
            UNROLL for (u32 i = 0; i < x_panels; i++)
                load_box<1>(slot.stage.x[i], x_map, (step * x_panels + i) * 128, slice.top, 0,
                            slot.filled);
        }
        if (BLOCKWISE)
            Sheet::fetch<producers>(scales, threadIdx.x - consumers, slice.first_step, step);
        asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];"
                     :
                     : "r"(shared_address(&slot.filled))
                     : "memory");
    }
    commit_copies();
    await_copies<0>();
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT) CLUSTER_SHAPE(1, 1, CLUSTER)
    qgemm(PARAMETERS)
{
    const Slice slice(k, CLUSTER);
    const u32 warp = warp_index();
    if (warp == 0 && is_elected()) {
        prefetch_map(w_map);
        prefetch_map(x_map);
        Ring::init_all(1 + producers);
    }
    prefetch_slice(values, SCALES_FROM(slice.left), k, slice);
    __syncthreads();
    await_inputs();

    /* The producer gives up most of its registers to the others. Shares are multiples of 8. */
    constexpr u32 even_share = 65536 / (RESIDENT * THREADS) / 8 * 8, producer_share = 24;
    constexpr u32 consumer_share = (3 * even_share - producer_share) / 2 / 8 * 8;
    if (warp >= consumers / 32) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(producer_share));
        produce(slice, x_map, w_map, SCALES_FROM(slice.left), warp == consumers / 32);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(consumer_share));
        const Output output = OUTPUT;
        Sums sums(SCALES_FROM(slice.left), warp * 16 * STRIPS);
        consume(sums, slice);
        asm volatile("bar.sync 1, %0;" : : "n"(consumers) : "memory");
        sums.stage(0);
        add_staged<consumers>(slice, m, output);
    }
}
