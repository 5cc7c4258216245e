/* Softmax of rows that fit a cluster's registers, and so are read once. Each block holds one slice.
 *
 * A warp takes exponentials from its own greatest term, and leaves that top and their sum in its
 * block's shared memory. After the one barrier, every warp merges those of the whole cluster. */
#include "../../common/cuda/cluster.cuh"

constexpr u32 WARPS = THREADS / 32, LOADS = TERMS / PACK;
constexpr u32 SEATS = (CLUSTER * WARPS + 31) / 32; /* the warps that each lane merges */

/* As in parts.kc, a top is at least this, so that a masked term never gives exp(-inf + inf). */
constexpr ACC LEAST = sizeof(ACC) == 8 ? -0x1.FFFFFFFFFFFFFp1023 : -0x1.FFFFFEp127;

struct alignas(2 * sizeof(ACC)) Part {
    ACC top, sum;
};

template <typename Combine> DEVICE ACC across_warp(ACC value, Combine combine)
{
    UNROLL for (u32 mask = 16; mask > 0; mask /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, mask));
    return value;
}

DEVICE ACC warp_max(ACC value)
{
    return across_warp(value, [](ACC a, ACC b) { return fmax(a, b); });
}

DEVICE ACC warp_sum(ACC value)
{
    return across_warp(value, [](ACC a, ACC b) { return a + b; });
}

DEVICE Part merge_cluster(Part *parts)
{
    Part seen[SEATS], whole = {LEAST, 0};
    UNROLL for (u32 seat = 0; seat < SEATS; seat++) {
        const u32 warp = seat * 32 + lane_index();
        seen[seat] =
            warp < CLUSTER * WARPS ? in_block(warp / WARPS, parts)[warp % WARPS] : Part{LEAST, 0};
        whole.top = fmax(whole.top, seen[seat].top);
    }
    whole.top = warp_max(whole.top);
    UNROLL for (u32 seat = 0; seat < SEATS; seat++)
        whole.sum += seen[seat].sum * exp(seen[seat].top - whole.top);
    whole.sum = warp_sum(whole.sum);
    return whole;
}

__global__ void __launch_bounds__(THREADS, 1024 / THREADS) CLUSTER_SHAPE(CLUSTER, 1, 1)
softmax(PARAMETERS)
{
    __shared__ Part parts[WARPS];
    const u32 first = blockIdx.x % CLUSTER * THREADS * TERMS + threadIdx.x * PACK;
    const u64 start = u64(blockIdx.x / CLUSTER) * n + first;

    Run<DTYPE, PACK> packs[LOADS];
    UNROLL for (u32 i = 0; i < LOADS; i++) {
        UNROLL for (u32 e = 0; e < PACK; e++)
            packs[i].at[e] = DTYPE(ACC(__uint_as_float(0xFF800000u)));
        if (first + i * THREADS * PACK < n)
            packs[i] = run_at<PACK>(x + start + i * THREADS * PACK);
    }

    ACC terms[TERMS];
    Part own = {LEAST, 0};
    UNROLL for (u32 i = 0; i < TERMS; i++) {
        terms[i] = ACC(packs[i / PACK].at[i % PACK]);
        own.top = fmax(own.top, terms[i]);
    }
    own.top = warp_max(own.top);
    UNROLL for (u32 i = 0; i < TERMS; i++) {
        terms[i] = exp(terms[i] - own.top);
        own.sum += terms[i];
    }
    own.sum = warp_sum(own.sum);
    if (lane_index() == 0)
        parts[threadIdx.x / 32] = own;
    cluster_sync();

    const Part whole = merge_cluster(parts);
    const ACC scale = whole.sum == 0 ? 0 : exp(own.top - whole.top) / whole.sum;
    UNROLL for (u32 i = 0; i < LOADS; i++) {
        UNROLL for (u32 e = 0; e < PACK; e++)
            packs[i].at[e] = DTYPE(terms[i * PACK + e] * scale);
        if (first + i * THREADS * PACK < n)
            run_at<PACK>(y + start + i * THREADS * PACK) = packs[i];
    }
    /* A block's shared memory ends with it. */
    cluster_meet();
}
