/* What every form of wgmma, the matrix product of four warps on Hopper, is built from.
 *
 * Needs: ACC.
 * Gives: OF_WIDTH's lists of registers, describe_matrix, and the fences round a product. */
#pragma once
#include "patch.cuh"

/* An instruction names each register of its sums, so every width has its own two lists. They
 * follow three other operands, and are those of an array of patches called `sums`. */
#define REGISTERS_16 "%3, %4, %5, %6, %7, %8, %9, %10"
#define REGISTERS_32 REGISTERS_16 ", %11, %12, %13, %14, %15, %16, %17, %18"
#define REGISTERS_64                                                              \
    REGISTERS_32 ", "                                                             \
    "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define REGISTERS_128                                                                  \
    REGISTERS_64 ", "                                                                  \
    "%35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, " \
    "%51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define REGISTERS_192                                                                  \
    REGISTERS_128 ", "                                                                 \
    "%67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, " \
    "%83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define REGISTERS_256                                                          \
    REGISTERS_192 ", "                                                         \
    "%99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "  \
    "%111, %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, " \
    "%123, %124, %125, %126, %127, %128, %129, %130"

#define TWO_PATCHES(kind, i) PATCH_OPERANDS(kind, sums[i]), PATCH_OPERANDS(kind, sums[i + 1])
#define FOUR_PATCHES(kind, i) TWO_PATCHES(kind, i), TWO_PATCHES(kind, i + 2)
#define OPERANDS_16(kind) TWO_PATCHES(kind, 0)
#define OPERANDS_32(kind) FOUR_PATCHES(kind, 0)
#define OPERANDS_64(kind) OPERANDS_32(kind), FOUR_PATCHES(kind, 4)
#define OPERANDS_128(kind) OPERANDS_64(kind), FOUR_PATCHES(kind, 8), FOUR_PATCHES(kind, 12)
#define OPERANDS_192(kind) OPERANDS_128(kind), FOUR_PATCHES(kind, 16), FOUR_PATCHES(kind, 20)
#define OPERANDS_256(kind) OPERANDS_192(kind), FOUR_PATCHES(kind, 24), FOUR_PATCHES(kind, 28)

#define JOIN(prefix, width) prefix##width
#define OF_WIDTH(prefix, width) JOIN(prefix, width)

/* Describes rows of 128 bytes, swizzled as TMA leaves them. Groups of eight rows follow each other,
 * and where rows are not along k, the next 64 lines lie `panel_bytes` further on. */
DEVICE u64 describe_matrix(const void *start, u32 panel_bytes)
{
    constexpr u64 swizzle_128 = 1ULL << 62;
    constexpr u64 group_bytes = 8 * 128;
    return swizzle_128 | group_bytes / 16 << 32 | panel_bytes / 16 << 16 |
           shared_address(start) % (1 << 18) / 16;
}

DEVICE void begin_products()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DEVICE void commit_products()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int still_pending> DEVICE void await_products()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(still_pending) : "memory");
}
