/* A warpgroup's rows of attention, in registers. A lane has a part of two, as patch.cuh says. */
#pragma once

#define WGMMA_FORM "k16.f32." QUOTED(DTYPE) "." QUOTED(DTYPE)
#define WGMMA_OPTIONS ", 1, 1, 0"
#define SUM_KIND "+f"
#include "../common/cuda/register_product.cuh"

/* A tile's rows are the depths of this product. */
DEFINE_PRODUCT(start_turned_product, WIDTH_V, ", 1, 1, 1")

/* A tile of keys or of values, swizzled as TMA leaves it. */
struct Stage {
    DTYPE at[PANELS_K > PANELS_V ? PANELS_K : PANELS_V][KEYS][64];
};

/* A tile's keys have an even count in the ring, and its values the next. */
using Ring = Slot<Stage>;

DEVICE void await_stage(u32 count)
{
    Ring::of(count).filled.wait(Ring::of(count).lap);
}

/* Scores are kept as powers of two, unless a mask's least numbers could overflow as those. */
constexpr f32 log2_e = 1.44269504f, score_unit = HAS_MASK ? 1 : log2_e;

DEVICE f32 weight_of(f32 score)
{
    score *= log2_e / score_unit;
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(score));
    return score;
}

DEVICE u32 to_halves(Run<f32, 2> pair)
{
    u32 halves;
    asm("cvt.rn." QUOTED(DTYPE) "x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(pair.at[1]), "f"(pair.at[0]));
    return halves;
}

class Rows {
    static constexpr int steps = (D + 15) / 16;

    u32 queries[2][2 * steps], weights[2][KEYS / 8];
    Patch scores[KEYS / 8] = {}, sums[WIDTH_V / 8] = {};
    f32 totals[2] = {}, factors[2];

  public:
    f32 tops[2] = {-3.4028235e38f, -3.4028235e38f};

    DEVICE void load_queries(int half, const DTYPE *row)
    {
        const u32 *const own = reinterpret_cast<const u32 *>(row + Patch::column());
        UNROLL for (int i = 0; i < 2 * steps; i++)
            queries[half][i] = 8 * i < D ? own[4 * i] : 0;
        pin(queries[half]);
    }

    DEVICE void start_scores(u32 tile)
    {
        const Ring slot = Ring::of(2 * tile);
        const u64 keys = describe_matrix(&slot.stage, 16);
        begin_products();
        UNROLL for (int i = 0; i < steps; i++)
            start_product(scores, queries[0] + 2 * i, queries[1] + 2 * i,
                          keys + (i / 4 * sizeof *slot.stage.at + i % 4 * 32) / 16, i > 0);
        commit_products();
    }

    template <int still_pending> DEVICE void await_scores(u32 tile)
    {
        await_products<still_pending>();
        pin(scores);
        Ring::of(2 * tile).free();
    }

    /* `place` is that of its key in the tile, from this lane's first. */
    template <typename Visit> DEVICE void for_each_score(Visit visit)
    {
        UNROLL for (int j = 0; j < KEYS / 8; j++)
            UNROLL for (int half = 0; half < 2; half++)
                UNROLL for (int i = 0; i < 2; i++)
                    visit(scores[j].halves[half].at[i], half, 8 * j + i);
    }

    /* Turns the scores into weights. The sums so far are then too large, by 1 / factors. */
    DEVICE void weigh()
    {
        f32 raised[] = {tops[0], tops[1]};
        for_each_score([&](f32 &score, int half, int) { raised[half] = fmaxf(raised[half], score); });
        UNROLL for (int half = 0; half < 2; half++) {
            UNROLL for (int apart = 1; apart < 4; apart *= 2)
                raised[half] = fmaxf(raised[half], __shfl_xor_sync(~0u, raised[half], apart));
            factors[half] = weight_of(tops[half] - raised[half]);
            tops[half] = raised[half];
            totals[half] *= factors[half];
        }
        for_each_score([&](f32 &score, int half, int) {
            score = weight_of(score - tops[half]);
            totals[half] += score;
        });
        pin(scores);
    }

    DEVICE void rescale_sums()
    {
        UNROLL for (int j = 0; j < WIDTH_V / 8; j++)
            UNROLL for (int half = 0; half < 2; half++)
                UNROLL for (int i = 0; i < 2; i++)
                    sums[j].halves[half].at[i] *= factors[half];
    }

    DEVICE void round_weights()
    {
        UNROLL for (int half = 0; half < 2; half++) {
            UNROLL for (int j = 0; j < KEYS / 8; j++)
                weights[half][j] = to_halves(scores[j].halves[half]);
            pin(weights[half]);
        }
        pin(sums);
    }

    DEVICE void start_sums(u32 tile)
    {
        const Ring slot = Ring::of(2 * tile + 1);
        const u64 values = describe_matrix(&slot.stage, sizeof *slot.stage.at);
        begin_products();
        UNROLL for (int i = 0; i < KEYS / 16; i++)
            start_turned_product(sums, weights[0] + 2 * i, weights[1] + 2 * i, values + i * 128, true);
        commit_products();
    }

    DEVICE void await_sums(u32 tile)
    {
        await_products<0>();
        pin(sums);
        Ring::of(2 * tile + 1).free();
    }

    DEVICE f32 total(int half) const
    {
        const f32 pair = totals[half] + __shfl_xor_sync(~0u, totals[half], 1);
        return pair + __shfl_xor_sync(~0u, pair, 2);
    }

    template <typename T> DEVICE void store_sums(int half, T *row, f32 factor) const
    {
        UNROLL for (int j = 0; j < DV / 8; j++) {
            const Run<f32, 2> pair = sums[j].halves[half];
            run_at<2>(row + 8 * j + Patch::column()) = {T(factor * pair.at[0]), T(factor * pair.at[1])};
        }
    }
};
