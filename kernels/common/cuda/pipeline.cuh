/* How Hopper's kernels multiply. The block's last warp, the producer, has TMA fill a ring of STAGES
 * stages. Each warpgroup before it multiplies 64 rows of a stage's A by all of its B.
 *
 * SHARERS blocks of a cluster have the same B. Each loads a part of it for all of them, so a stage
 * is free only once all their warps have read it.
 *
 * Needs: DTYPE, BLOCK_M, BLOCK_N, BLOCK_K, TRANS_A, TRANS_B, THREADS, STAGES, SHARERS, CLUSTER
 *        and SHARED_BYTES; and the functions start_product and await_sums.
 * Gives: Stage, Matrices and Pipeline. */
#pragma once
#include "cluster.cuh"
#include "stacks.cuh"
#include "tma.cuh"
#include "warpgroup.cuh"

constexpr u32 consumer_warps = THREADS / 32 - 1;

/* BLOCK_K depths of an operand's lines, which are the rows of op(A) or the columns of op(B). They
 * lie as in memory, in panels that are BLOCK_K elements, or 128 bytes, wide. Lines that run along k
 * make just one. */
template <int lines, bool along_k> struct Tile {
    static constexpr int panels = along_k ? 1 : lines / BLOCK_K;
    static constexpr int rows = along_k ? lines : BLOCK_K;

    DTYPE at[panels][rows][BLOCK_K];

    template <int sharers>
    DEVICE void load(const TensorMap &map, u32 line, u32 depth, u32 product, Barrier &barrier)
    {
        const u32 row = blockIdx.x % sharers * (rows / sharers);
        UNROLL for (int panel = 0; panel < panels; panel++)
            load_box<sharers>(at[panel][row], map, along_k ? depth : line + BLOCK_K * panel,
                              (along_k ? line : depth) + row, product, barrier);
    }

    /* TMA is slow to make zeros of the rows past a matrix's edge: they take it several times as long
     * as rows that it reads. So the map `edge` has a box of just the last rows that exist, and the
     * rest of the tile keeps whatever it had, for sums that nobody stores. */
    template <int sharers>
    DEVICE void load_up_to(u32 end, const TensorMap &map, const TensorMap &edge, u32 line, u32 depth,
                           u32 product, Barrier &barrier)
    {
        const u32 first = line + blockIdx.x % sharers * (lines / sharers);
        if (first < end)
            load<sharers>(end - first < lines / sharers ? edge : map, line, depth, product, barrier);
    }

    static DEVICE u32 bytes_up_to(u32 end, u32 line)
    {
        return min(end - min(line, end), u32(lines)) * sizeof(DTYPE[BLOCK_K]);
    }

    /* A description holds an address in units of 16 bytes, so the depth can simply be added. */
    DEVICE u64 describe(u32 line, u32 depth) const
    {
        const DTYPE *start = along_k ? at[0][line] : at[line / BLOCK_K][0];
        const u32 depth_bytes = depth * (along_k ? sizeof(DTYPE) : sizeof **at);
        return describe_matrix(start, along_k ? 16 : sizeof *at) + depth_bytes / 16;
    }
};

/* With 32 rows of A, a product reads on into B, for rows of sums that nobody stores. */
struct Stage {
    Tile<BLOCK_M, !TRANS_A> a;
    Tile<BLOCK_N, TRANS_B> b;
};

/* Sources of a product have `prefetch`, for their maps; and for each tile of C, the `bytes` of a step
 * and a `loader`, which starts its copies. These are plain matrices. */
struct Matrices {
    const TensorMap &a, &b;
    bool a_has_batch, b_has_batch;
    /* For operands along k, or null; see load_up_to. They come with the count of lines. */
    const TensorMap *a_edge, *b_edge;
    u32 m, n;

    DEVICE void prefetch() const
    {
        prefetch_map(a_edge && m < BLOCK_M ? *a_edge : a);
        prefetch_map(b);
    }

    DEVICE u32 bytes(Place place) const
    {
        return (a_edge ? decltype(Stage::a)::bytes_up_to(m, place.top) : sizeof(Stage::a)) +
               (b_edge ? decltype(Stage::b)::bytes_up_to(n, place.left) : sizeof(Stage::b));
    }

    DEVICE auto loader(Place place) const
    {
        return [=](Stage &stage, u32 step, Barrier &filled) {
            const u32 depth = step * BLOCK_K;
            const u32 of_a = a_has_batch ? place.product : 0, of_b = b_has_batch ? place.product : 0;
            if (b_edge)
                stage.b.load_up_to<SHARERS>(n, b, *b_edge, place.left, depth, of_b, filled);
            else
                stage.b.load<SHARERS>(b, place.left, depth, of_b, filled);
            if (a_edge)
                stage.a.load_up_to<1>(m, a, *a_edge, place.top, depth, of_a, filled);
            else
                stage.a.load<1>(a, place.top, depth, of_a, filled);
        };
    }
};

/* A thread's place in the ring. The stages begin the shared memory, and their barriers end it. */
class Pipeline {
    struct Barriers {
        Barrier filled, freed;
    };

    u32 stage = 0, lap = 0;

    static DEVICE Barriers &barriers(u32 stage)
    {
        return reinterpret_cast<Barriers *>(shared_memory + SHARED_BYTES)[int(stage) - STAGES];
    }

    DEVICE Stage &current() const
    {
        return reinterpret_cast<Stage *>(shared_memory)[stage];
    }

    DEVICE void advance()
    {
        if (++stage == STAGES) {
            stage = 0;
            lap ^= 1;
        }
    }

    static DEVICE void release(u32 stage)
    {
        if (SHARERS == 1 && lane_index() == 0)
            barriers(stage).freed.arrive();
        if (SHARERS > 1 && lane_index() < SHARERS)
            barriers(stage).freed.arrive_in(lane_index());
    }

  public:
    /* Every thread makes one, before it touches global memory. */
    template <typename Sources> DEVICE Pipeline(const Sources &sources, u32 warp)
    {
        if (warp == consumer_warps && is_elected()) {
            sources.prefetch();
            UNROLL for (u32 i = 0; i < STAGES; i++) {
                barriers(i).filled.init(1);
                barriers(i).freed.init(SHARERS * consumer_warps);
            }
            publish_to_tma();
        }
        if (SHARERS > 1)
            cluster_sync();
        else
            __syncthreads();
        await_inputs();
    }

    /* For one thread of the producer. A new barrier counts the lap before the first as ended. */
    template <typename Sources>
    DEVICE void produce(const Sources &sources, Place place, u32 first_step, u32 steps)
    {
        const auto load = sources.loader(place);
        const u32 bytes = sources.bytes(place);
        NO_UNROLL for (u32 step = first_step; step < first_step + steps; step++, advance()) {
            Barrier &filled = barriers(stage).filled;
            barriers(stage).freed.wait(lap ^ 1);
            filled.arrive_expecting(bytes);
            load(current(), step, filled);
        }
    }

    /* For warps that have done with a stage when `multiply` returns. */
    template <typename Multiply> DEVICE void consume_each(u32 steps, Multiply multiply)
    {
        NO_UNROLL for (u32 step = 0; step < steps; step++, advance()) {
            barriers(stage).filled.wait(lap);
            multiply(current());
            __syncwarp();
            release(stage);
        }
    }

    /* Takes at least one step. A stage is released once the next one's products have started.
     * The kernel brings start_product and await_sums, as shared_product.cuh has them. */
    template <typename Sums> DEVICE void consume(Sums &sums, u32 warp, u32 steps)
    {
        u32 previous = 0;
        NO_UNROLL for (u32 step = 0; step < steps; step++, advance()) {
            const Stage &tiles = current();
            barriers(stage).filled.wait(lap);
            begin_products();
            UNROLL for (u32 depth = 0; depth < BLOCK_K; depth += 16)
                start_product(sums, tiles.a.describe(warp / 4 * 64, depth),
                              tiles.b.describe(0, depth), step > 0 || depth > 0);
            commit_products();
            await_products<1>();
            if (step > 0)
                release(previous);
            previous = stage;
        }
        await_sums(sums);
        release(previous);
    }
};
