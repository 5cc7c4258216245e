/* What every built-in CUDA kernel starts from, since NVRTC comes with no headers.
 *
 * Needs: nothing.
 * Gives: the dialect's scalar types, Run, Divisor, await_inputs, prefetch_to_l2 and shared_memory.
 *        The backend defines PARAMETERS, the launch's parameter list. */
#pragma once

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#define QUOTE(text) #text
#define QUOTED(macro) QUOTE(macro)

using i8 = signed char;
using i32 = int;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

#define HALF_TYPE(name)                                                    \
    struct name {                                                          \
        u16 bits;                                                          \
        name() = default;                                                  \
        DEVICE explicit name(f32 value)                                    \
        {                                                                  \
            asm("cvt.rn." #name ".f32 %0, %1;" : "=h"(bits) : "f"(value)); \
        }                                                                  \
        DEVICE explicit operator f32() const;                              \
    }

HALF_TYPE(f16);
HALF_TYPE(bf16);

DEVICE f16::operator f32() const
{
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

DEVICE bf16::operator f32() const
{
    return __uint_as_float(u32(bits) << 16);
}

/* Neighbours in memory that one instruction moves. */
template <typename T, int count> struct alignas(count * sizeof(T)) Run {
    T at[count];
};

template <int count, typename T> DEVICE Run<T, count> &run_at(T *first)
{
    return *reinterpret_cast<Run<T, count> *>(first);
}

template <int count, typename T> DEVICE const Run<T, count> &run_at(const T *first)
{
    return *reinterpret_cast<const Run<T, count> *>(first);
}

DEVICE u32 divide_up(u32 dividend, u32 divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* Divides numbers below 2^31 in a few instructions and with no branch. */
struct Divisor {
    u32 value, inverse;

    Divisor() = default;

    DEVICE Divisor(u32 value) : value(value), inverse(~0u / value) {}

    DEVICE u32 quotient(u32 dividend) const
    {
        const u32 low = __umulhi(dividend, inverse);
        return low + (dividend - low * value >= value);
    }

    DEVICE u32 remainder(u32 dividend) const
    {
        return dividend - quotient(dividend) * value;
    }
};

/* Tells the compiler that all lanes agree, so that it can use uniform registers. */
DEVICE u32 uniform(u32 value)
{
    return __shfl_sync(~0u, value, 0);
}

DEVICE u32 warp_index()
{
    return uniform(threadIdx.x / 32);
}

DEVICE u32 lane_index()
{
    return threadIdx.x % 32;
}

/* A kernel that calls this is started on Hopper while the launch before it is ending. It must not
 * read or write global memory until the call returns. It then lets the next launch start. */
DEVICE void await_inputs()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n"
                 "griddepcontrol.launch_dependents;" ::
                     : "memory");
#endif
}

/* Starts to bring a range into L2, all but its unaligned ends. That is safe before await_inputs,
 * whatever is still to be written there, so weights can arrive during the launch before. */
DEVICE void prefetch_to_l2(const void *first, u32 bytes)
{
#if __CUDA_ARCH__ >= 900
    const u64 begin = (u64(first) + 15) & ~15ULL, end = (u64(first) + bytes) & ~15ULL;
    if (begin < end)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" : : "l"(begin), "r"(u32(end - begin)));
#endif
}

/* All of a block's shared memory. TMA's swizzle repeats at this alignment. */
extern __shared__ __align__(1024) u8 shared_memory[];

DEVICE u32 shared_address(const void *pointer)
{
    return u32(__cvta_generic_to_shared(pointer));
}
