/* A cluster is CLUSTER blocks that run at once and reach each other's shared memory. A cluster of
 * one is a plain block, and needs no Hopper.
 *
 * Needs: CLUSTER.
 * Gives: CLUSTER_SHAPE, cluster_meet, cluster_sync and in_block. */
#pragma once
#include "base.cuh"

#if CLUSTER > 1

#define CLUSTER_SHAPE(x, y, z) __cluster_dims__(x, y, z)

DEVICE void cluster_meet()
{
    asm volatile("barrier.cluster.arrive.relaxed;\n"
                 "barrier.cluster.wait;" ::
                     : "memory");
}

/* Also orders shared memory. The older form waits for global memory too, which takes longer. */
DEVICE void cluster_sync()
{
#if __CUDACC_VER_MAJOR__ >= 13
    asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
#else
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
#endif
    cluster_meet();
}

template <typename T> DEVICE T *in_block(u32 rank, T *own)
{
    T *theirs;
    asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(own), "r"(rank));
    return theirs;
}

#else

#define CLUSTER_SHAPE(x, y, z)

DEVICE void cluster_meet() {}

DEVICE void cluster_sync()
{
    __syncthreads();
}

template <typename T> DEVICE T *in_block(u32, T *own)
{
    return own;
}

#endif
