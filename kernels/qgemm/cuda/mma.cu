/* qgemm by mma.sync, for a few rows of X; and before Hopper, for many.
 *
 * A block takes a tile of Y and a slice of k, as split_k.cuh says. All threads copy codes and
 * activations into a ring of STAGES stages, BLOCK_K deep each. WARPS_N warps share out the tile's
 * rows of W, and WARPS_K such teams share out a stage's depth, a turn each.
 *
 * Of each pack of a row, a lane gets one word. An instruction's depths can come in any order that
 * both operands agree on, so the lane simply reads the activations that go with its word. */
#include "mma.cuh"
#include "sums.cuh"

constexpr u32 turn_depth = BLOCK_K / WARPS_K;
constexpr int turn_packs = turn_depth / PACK;

/* A stage's part of some rows of W or X. The padding spreads a warp's reads over the banks. */
template <u32 rows, u32 row_bytes, u32 padding> struct Tile {
    static constexpr u32 threads_across = row_bytes / 16 < THREADS ? row_bytes / 16 : THREADS;
    static constexpr u32 rows_at_once = THREADS / threads_across;

    u8 at[rows][row_bytes + padding];

    /* Rows past the last one repeat it, and what lies past a row's end becomes zero. */
    DEVICE void fetch(const u8 *matrix, u32 pitch, u32 top, u32 all_rows, u32 step)
    {
        const u8 *const corner = matrix + u64(top) * pitch;
        const u32 first_row = threadIdx.x / threads_across, last_row = all_rows - 1 - top;
        __builtin_assume(first_row < rows_at_once);
        UNROLL for (u32 across = 0; across < row_bytes / 16; across += threads_across) {
            const u32 byte = (across + threadIdx.x % threads_across) * 16;
            const u32 depth = step * row_bytes + byte;
            UNROLL for (u32 down = 0; down < rows; down += rows_at_once) {
                const u32 row = first_row + down;
                if (row < rows)
                    copy_async<16>(&at[row][byte], corner + depth + min(row, last_row) * pitch,
                                   depth < pitch ? 16 : 0);
            }
        }
    }
};

struct Stage {
    Tile<BLOCK_N, BLOCK_K / in_byte, 16> w;
    Tile<BLOCK_M, BLOCK_K * ACT_BYTES, X_PADDING> x;
};

static_assert(sizeof(Stage[STAGES]) == RING_BYTES);

/* A lane's words of a turn, for the upper and the lower half of a strip. */
struct Words {
    u32 at[turn_packs][2];

    /* Each group of eight lanes points at one pack of one half. */
    DEVICE void load(const Stage &stage, u32 row, u32 turn)
    {
        const u32 pack = turn * turn_packs + lane_index() / 16;
        const u32 own = shared_address(&stage.w.at[row + lane_index() % 16][16 * pack]);
        UNROLL for (int i = 0; i < turn_packs; i += 2)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(at[i][0]), "=r"(at[i][1]), "=r"(at[i + 1][0]), "=r"(at[i + 1][1])
                         : "r"(own + 16 * i));
    }
};

DEVICE void multiply_pack(Strip (&strips)[STRIPS], const Words (&words)[STRIPS], const Stage &stage,
                          u32 turn, int pack)
{
    const u32 first_word = turn * turn_packs * 4 + lane_index() % 4;
    Decoded from_x[strip_patches];
    UNROLL for (int j = 0; j < strip_patches; j++) {
        const u8 *row = stage.x.at[8 * j + lane_index() / 4];
        from_x[j] = (reinterpret_cast<const Decoded *>(row) + first_word)[4 * pack];
    }
    UNROLL for (int strip = 0; strip < STRIPS; strip++) {
        const Decoded upper = decode(words[strip].at[pack][0]);
        const Decoded lower = decode(words[strip].at[pack][1]);
        UNROLL for (int j = 0; j < strip_patches; j++)
            multiply_add(strips[strip][j], upper, lower, from_x[j]);
    }
}

DEVICE void multiply_turn(Sums &sums, const Stage &stage, u32 step, u32 turn)
{
    constexpr int turn_spans = turn_packs / span_packs;
    Words words[STRIPS];
    UNROLL for (int strip = 0; strip < STRIPS; strip++)
        words[strip].load(stage, sums.first_row + 16 * strip, turn);
    UNROLL for (int span = 0; span < turn_spans; span++) {
        Strip terms[STRIPS] = {};
        UNROLL for (int pack = span * span_packs; pack < (span + 1) * span_packs; pack++)
            multiply_pack(BLOCKWISE ? terms : sums.strips, words, stage, turn, pack);
        if (BLOCKWISE)
            UNROLL for (int strip = 0; strip < STRIPS; strip++)
                sums.add_span(strip, terms[strip],
                              sums.span_scales(strip, step, turn * turn_spans + span));
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) CLUSTER_SHAPE(1, 1, CLUSTER)
    qgemm(PARAMETERS)
{
    Stage *const ring = reinterpret_cast<Stage *>(shared_memory);
    const Slice slice(k, CLUSTER);
    const Scales own_scales = SCALES_FROM(slice.left);
    const u32 end = slice.first_step + slice.steps;
    const auto fetch = [&](Stage &stage, u32 step) {
        if (step < end) {
            stage.w.fetch(values, k / in_byte, slice.left, n, step);
            stage.x.fetch((const u8 *)x, k * ACT_BYTES, slice.top, m, step);
            if (BLOCKWISE)
                Sheet::fetch<THREADS>(own_scales, threadIdx.x, slice.first_step, step);
        }
        commit_copies();
    };

    prefetch_slice(values, own_scales, k, slice);
    await_inputs();

    /* Multiplying lags behind fetching, so a step refills the stage that the last one read. */
    constexpr u32 lag = STAGES - 1;
    NO_UNROLL for (u32 stage = 0; stage < lag; stage++)
        fetch(ring[stage], slice.first_step + stage);

    const u32 warp = warp_index(), turn = warp / WARPS_N;
    const Output output = OUTPUT;
    Sums sums(own_scales, warp % WARPS_N * 16 * STRIPS);
    NO_UNROLL for (u32 step = slice.first_step, stage = lag; step < end; step++) {
        await_copies<lag - 1>();
        __syncthreads();
        fetch(ring[stage], step + lag);
        stage = stage == lag ? 0 : stage + 1;
        if (step * BLOCK_K + turn * turn_depth < k)
            multiply_turn(sums, ring[stage], step, turn);
    }

    __syncthreads();
    sums.stage(turn);
    add_staged<THREADS>(slice, m, output);
}
