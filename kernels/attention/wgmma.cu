/* Attention on Hopper, for a job of job.kc. The last warpgroup, the producer, has TMA fill a ring with
 * tiles of KEYS keys and of their values, in turn. Each other warpgroup keeps the queries and the sums
 * of 64 rows in registers. It weighs a tile's scores while the matrix units add up the values of the
 * tile before, and work for the other warpgroup. */
#include "wgmma.cuh"

/* What job.kc takes from the dialect. */
#define GROUP_X blockIdx.x
#define GROUP_Y blockIdx.y
#define GROUP_Z blockIdx.z
#define GROUPS_X gridDim.x
#define MIN min
#define MAX max
#define LOAD(buffer, i) buffer[i]
#define f32_from_bits __uint_as_float

/* The keys from `begin` to `end`. The last tile is moved back to end with them, since what follows
 * must not be read: a weight of 0 would not hide a NaN there. */
struct Tiles {
    u32 begin, end;

    DEVICE u32 count() const
    {
        return divide_up(end - begin, KEYS);
    }

    DEVICE u32 first_new(u32 tile) const
    {
        return begin + tile * KEYS;
    }

    DEVICE i32 first(u32 tile) const
    {
        return i32(min(first_new(tile) + KEYS, end)) - KEYS;
    }
};

template <int panels>
DEVICE void load_tile(u32 count, const TensorMap &map, i32 first, u32 kv_head, u32 item)
{
    const Ring slot = Ring::of(count);
    slot.freed.wait(slot.lap ^ 1);
    slot.filled.arrive_expecting(panels * sizeof *slot.stage.at);
    UNROLL for (int panel = 0; panel < panels; panel++)
        load_box(slot.stage.at[panel], map, 64 * panel, first, kv_head, item, slot.filled);
}

/* `adjust` scales a tile's scores and hides some. Awaiting the values where it does keeps the compiler
 * from awaiting the sums before it weighs. */
template <typename Adjust> DEVICE void consume(Rows &rows, u32 tiles, u32 warp, Adjust adjust)
{
    await_stage(0);
    take_turn(warp, true);
    rows.start_scores(0);
    end_turn(warp, tiles == 1);
    rows.await_scores<0>(0);
    adjust(0);
    rows.weigh();
    rows.round_weights();
    await_stage(1);
    NO_UNROLL for (u32 tile = 1; tile < tiles; tile++) {
        await_stage(2 * tile);
        take_turn(warp, false);
        rows.start_scores(tile);
        rows.start_sums(tile - 1);
        end_turn(warp, tile + 1 == tiles);
        rows.await_scores<1>(tile);
        adjust(tile);
        rows.weigh();
        await_stage(2 * tile + 1);
        rows.await_sums(tile - 1);
        rows.rescale_sums();
        rows.round_weights();
    }
    rows.start_sums(tiles - 1);
    rows.await_sums(tiles - 1);
}

extern "C" __global__ void __launch_bounds__(THREADS, 1) attention(PARAMETERS)
{
    const u32 warp = warp_index();
    if (warp == 0 && is_elected()) {
        prefetch_map(k_map);
        prefetch_map(v_map);
        Ring::init_all(1);
    }
    __syncthreads();
    await_inputs();
#include "job.kc"
    if (asked != job)
        return;
    const Tiles tiles{begin, end};

    if (warp >= 4 * WARPGROUPS) {
        if (WARPGROUPS == 2)
            asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        if (warp == 4 * WARPGROUPS && is_elected()) {
            NO_UNROLL for (u32 tile = 0; tile < tiles.count(); tile++) {
                load_tile<PANELS_K>(2 * tile, k_map, tiles.first(tile), kv_head, item);
                load_tile<PANELS_V>(2 * tile + 1, v_map, tiles.first(tile), kv_head, item);
            }
        }
        return;
    }
    if (WARPGROUPS == 2)
        asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");

    Rows own;
    u32 limits[2], mask_at[2];
    FOR(half, 2) {
        const u32 row = ROW(16 * warp + Patch::row(half));
        own.load_queries(half, queries + QUERY_AT(q, row));
        limits[half] = min(SEEN(row), end);
        mask_at[half] = QUERY_AT(mask, row);
    }
    const u32 all_see = uniform(limits[0]);
    const f32 factor = scale * score_unit;
    if (begin < end) {
        consume(own, tiles.count(), warp, [&](u32 tile) {
            const u32 first_new = tiles.first_new(tile);
            own.for_each_score([&](f32 &score, int, int) { score *= factor; });
            if (!HAS_MASK && first_new + KEYS <= all_see)
                return;
            /* Counted from the first new key, those before it wrap round. */
            const u32 first = tiles.first(tile) - first_new + Patch::column();
            const u32 seen[] = {max(limits[0], first_new) - first_new,
                                max(limits[1], first_new) - first_new};
            own.for_each_score([&](f32 &score, int half, int place) {
                const bool is_seen = first + place < seen[half];
                if (HAS_MASK && is_seen)
                    score += f32(mask[mask_at[half] + first_new + first + place]);
                score = is_seen ? score : MASKED;
            });
        });
    }

    FOR(half, 2) {
        const u32 row = first_row + 16 * warp + Patch::row(half);
        const f32 total = own.total(half);
        if (row < rows && slices == 1)
            own.store_sums(half, y + QUERY_AT(y, row), total == 0 ? 0 : __fdividef(1, total));
        if (row < rows && slices > 1) {
            f32 *const to = partial + PARTIAL_AT(row, blockIdx.y);
            own.store_sums(half, to, 1);
            if (Patch::column() == 0)
                run_at<4>(to + 4 * FOURS_V) = {own.tops[half] * (1 / score_unit), total};
        }
    }
}
