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

/* A stage has a turn on the matrix units for each span of each strip. */
constexpr int stage_turns = stage_spans * STRIPS;

/* A lane's weights for a turn. */
struct Weights {
    Decoded upper[span_packs], lower[span_packs];

    DEVICE void decode_from(const Ring &slot, u32 first_row, int turn)
    {
        const u32 row = first_row + 16 * (turn % STRIPS), first_pack = turn / STRIPS * span_packs;
        UNROLL for (int i = 0; i < span_packs; i++) {
            upper[i] = decode(own_codes(slot.stage.pack(row, first_pack + i)));
            lower[i] = decode(own_codes(slot.stage.pack(row + 8, first_pack + i)));
            pin(upper[i].at);
            pin(lower[i].at);
        }
    }

    /* BLOCKWISE sums start afresh. */
    DEVICE void start_products(Strip &sums, const Stage &stage, u32 span) const
    {
        begin_products();
        UNROLL for (int i = 0; i < span_packs; i++) {
            UNROLL for (int j = 0; j < word_registers; j += 2)
                start_product(sums, upper[i].at + j, lower[i].at + j,
                              stage.describe_x(((span * span_packs + i) * word_registers + j) * 16),
                              !BLOCKWISE || i > 0 || j > 0);
        }
        commit_products();
    }
};

/* With AHEAD, a turn's weights are decoded during the products of the turn before. The second wait
 * there only keeps the compiler from awaiting those products first. */
DEVICE void consume(Sums &sums, const Slice &slice, u32 warp)
{
    Strip terms = {};
    Weights next;
    if (AHEAD && slice.steps > 0) {
        Ring::of(0).filled.wait(0);
        next.decode_from(Ring::of(0), sums.first_row, 0);
    }
    _Pragma(QUOTED(unroll UNROLLED_STEPS)) for (u32 count = 0; count < slice.steps; count++) {
        const Ring slot = Ring::of(count);
        if (!AHEAD)
            slot.filled.wait(slot.lap);
        UNROLL for (int turn = 0; turn < stage_turns; turn++) {
            const int strip = turn % STRIPS, span = turn / STRIPS;
            const bool ends_stage = turn + 1 == stage_turns;
            const bool is_last = ends_stage && count + 1 == slice.steps;
            const auto scales = BLOCKWISE ? sums.span_scales(strip, slice.first_step + count, span)
                                          : Run<f32, 2>{};
            Strip &products = BLOCKWISE ? terms : sums.strips[strip];
            if (!AHEAD)
                next.decode_from(slot, sums.first_row, turn);
            const Weights own = next;
            take_turn(warp, count + turn == 0);
            own.start_products(products, slot.stage, span);
            end_turn(warp, is_last);
            if (AHEAD) {
                const Ring following = Ring::of(count + (ends_stage && !is_last));
                if (ends_stage)
                    following.filled.wait(following.lap);
                next.decode_from(following, sums.first_row, (turn + 1) % stage_turns);
                following.filled.wait(following.lap);
            }
            await_products<0>();
            pin(products);
            if (BLOCKWISE) {
                sums.add_span(strip, terms, scales);
                pin(sums.strips[strip]);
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
        consume(sums, slice, warp);
        asm volatile("bar.sync 1, %0;" : : "n"(consumers) : "memory");
        sums.stage(0);
        add_staged<consumers>(slice, m, output);
    }
}
