/* Ampere's copies from global to shared memory, which a thread awaits in groups.
 *
 * Needs: nothing.
 * Gives: copy_async, commit_copies and await_copies. */
#pragma once
#include "base.cuh"

/* Reads only `bytes`, and fills up with zeros. */
template <int size> DEVICE void copy_async(void *to, const void *from, u32 bytes)
{
    if constexpr (size == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
                     :
                     : "r"(shared_address(to)), "l"(from), "r"(bytes));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                     :
                     : "r"(shared_address(to)), "l"(from), "n"(size), "r"(bytes));
}

DEVICE void commit_copies()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int still_pending> DEVICE void await_copies()
{
    asm volatile("cp.async.wait_group %0;" : : "n"(still_pending) : "memory");
}
