/* Hopper's copy engine, TMA, and the barriers on which its copies are awaited. A map has three
 * axes: columns, rows and the batch. What lies past its edges reads as zero and is not written.
 *
 * Needs: nothing.
 * Gives: TensorMap, Barrier, load_box, load_windows, load_bytes and store_box. */
#pragma once
#include "base.cuh"

struct alignas(64) TensorMap {
    u64 opaque[16];
};

/* True in one lane of a warp, always the same. Unlike a test of the lane's index, it tells the
 * compiler that the lane is alone, which spares a loop round each of the instructions below. */
DEVICE bool is_elected()
{
    u32 elected;
    asm volatile("{\n"
                 ".reg .pred elected;\n"
                 "elect.sync _|elected, 0xFFFFFFFF;\n"
                 "selp.u32 %0, 1, 0, elected;\n"
                 "}"
                 : "=r"(elected));
    return elected;
}

/* A phase ends when all arrivals have come, and all the bytes that they announced. */
struct Barrier {
    u64 state;

    DEVICE void init(u32 arrivals)
    {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                     :
                     : "r"(shared_address(this)), "r"(arrivals)
                     : "memory");
    }

    DEVICE void arrive_expecting(u32 bytes)
    {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :
                     : "r"(shared_address(this)), "r"(bytes)
                     : "memory");
    }

    DEVICE void arrive()
    {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                     :
                     : "r"(shared_address(this))
                     : "memory");
    }

    /* At this barrier's twin in a block of the cluster. */
    DEVICE void arrive_in(u32 rank)
    {
        asm volatile("{\n"
                     ".reg .b32 twin;\n"
                     "mapa.shared::cluster.u32 twin, %0, %1;\n"
                     "mbarrier.arrive.shared::cluster.b64 _, [twin];\n"
                     "}"
                     :
                     : "r"(shared_address(this)), "r"(rank)
                     : "memory");
    }

    DEVICE bool has_ended(u32 parity)
    {
        u32 ended;
        asm volatile("{\n"
                     ".reg .pred ended;\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 ended, [%1], %2;\n"
                     "selp.u32 %0, 1, 0, ended;\n"
                     "}"
                     : "=r"(ended)
                     : "r"(shared_address(this)), "r"(parity)
                     : "memory");
        return ended;
    }

    /* Faults after some seconds rather than hang the device. With a trap here, the compiler would not
     * use the registers that setmaxnreg gives. */
    DEVICE void wait(u32 parity)
    {
        if (has_ended(parity))
            return;
        const long long deadline = clock64() + (1LL << 34);
        while (!has_ended(parity))
            if (clock64() > deadline)
                asm volatile("st.global.u32 [%0], 0;" : : "l"(0ULL));
    }
};

/* Lets TMA see what this thread has written to shared memory. */
DEVICE void publish_to_tma()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

DEVICE void prefetch_map(const TensorMap &map)
{
    asm volatile("prefetch.tensormap [%0];" : : "l"(&map));
}

/* With several `receivers`, the box and its bytes arrive in each block of the cluster. */
template <int receivers>
DEVICE void load_box(void *to, const TensorMap &map, u32 column, u32 row, u32 product,
                     Barrier &barrier)
{
#define LOAD_BOX(how, more)                                                                    \
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" \
                 how " [%0], [%1, {%2, %3, %4}], [%5]" more ";"                                \
                 :                                                                             \
                 : "r"(shared_address(to)), "l"(&map), "r"(column), "r"(row), "r"(product),    \
                   "r"(shared_address(&barrier)), "h"(u16((1 << receivers) - 1))               \
                 : "memory")
    if constexpr (receivers > 1)
        LOAD_BOX(".multicast::cluster", ", %6");
    else
        LOAD_BOX("", "");
}

/* From a map with two axes of batches. */
DEVICE void load_box(void *to, const TensorMap &map, u32 column, i32 row, u32 inner, u32 outer,
                     Barrier &barrier)
{
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4, %5}], [%6];"
                 :
                 : "r"(shared_address(to)), "l"(&map), "r"(column), "r"(row), "r"(inner), "r"(outer),
                   "r"(shared_address(&barrier))
                 : "memory");
}

/* A window's corner in an image, which padding makes negative; or a tap's offset from it. */
struct Pixel {
    i32 x, y;
};

/* From a map of windows over [channel, x, y, image]. Each row of the box has the channels under one
 * tap of a window. The windows begin with the given one, and run on through rows and images. */
template <int receivers>
DEVICE void load_windows(void *to, const TensorMap &map, u32 channel, Pixel corner, u32 image,
                         Pixel tap, Barrier &barrier)
{
#define LOAD_WINDOWS(how, more)                                                                  \
    asm volatile(                                                                                \
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes" how \
        " [%0], [%1, {%2, %3, %4, %5}], [%6], {%7, %8}" more ";"                                 \
        :                                                                                        \
        : "r"(shared_address(to)), "l"(&map), "r"(channel), "r"(corner.x), "r"(corner.y),        \
          "r"(image), "r"(shared_address(&barrier)), "h"(u16(tap.x)), "h"(u16(tap.y)),           \
          "h"(u16((1 << receivers) - 1))                                                         \
        : "memory")
    if constexpr (receivers > 1)
        LOAD_WINDOWS(".multicast::cluster", ", %9");
    else
        LOAD_WINDOWS("", "");
}

/* Needs no map. Both places and the count are multiples of 16. */
DEVICE void load_bytes(void *to, const void *from, u32 bytes, Barrier &barrier)
{
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        :
        : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&barrier))
        : "memory");
}

DEVICE void store_box(const TensorMap &map, u32 column, u32 row, u32 product, const void *from)
{
    asm volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
                 "cp.async.bulk.commit_group;"
                 :
                 : "l"(&map), "r"(column), "r"(row), "r"(product), "r"(shared_address(from))
                 : "memory");
}

/* Until this thread's earlier stores have read their boxes. */
template <int still_pending> DEVICE void await_stores()
{
    asm volatile("cp.async.bulk.wait_group.read %0;" : : "n"(still_pending) : "memory");
}
