/* Hopper's matrix product. Four warps, a warpgroup, add the product of 64 by 16 elements of A and
 * 16 by BLOCK_N of B, both in shared memory, to their sums. A warp has 16 rows of those. */
#pragma once
#include "output.cuh"

using Strip = Patch[BLOCK_N / 8];

/* An instruction names each register of its sums, so every width has its own two lists. */
#define REGISTERS_64                                                            \
    "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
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

#define FOUR_PATCHES(i)                                               \
    PATCH_OPERANDS("+f", sums[i]), PATCH_OPERANDS("+f", sums[i + 1]), \
        PATCH_OPERANDS("+f", sums[i + 2]), PATCH_OPERANDS("+f", sums[i + 3])
#define OPERANDS_64 FOUR_PATCHES(0), FOUR_PATCHES(4)
#define OPERANDS_128 OPERANDS_64, FOUR_PATCHES(8), FOUR_PATCHES(12)
#define OPERANDS_192 OPERANDS_128, FOUR_PATCHES(16), FOUR_PATCHES(20)
#define OPERANDS_256 OPERANDS_192, FOUR_PATCHES(24), FOUR_PATCHES(28)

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

/* Unless it `adds`, it overwrites the sums. The inputs are listed among the outputs, so that their
 * numbers are the same for every width. */
DEVICE void start_product(Strip &sums, u64 a, u64 b, u32 adds)
{
    asm volatile("{\n"
                 ".reg .pred adds;\n"
                 "setp.ne.u32 adds, %2, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n" QUOTED(BLOCK_N) "k16.f32."
                 QUOTED(DTYPE) "." QUOTED(DTYPE) " {" OF_WIDTH(REGISTERS_, BLOCK_N) "}, "
                 "%0, %1, adds, 1, 1, " QUOTED(TRANS_A) ", 1 - " QUOTED(TRANS_B) ";\n"
                 "}"
                 : "+l"(a), "+l"(b), "+r"(adds), OF_WIDTH(OPERANDS_, BLOCK_N));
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

/* The compiler takes a product as done once it has started. This keeps it from reading too soon. */
DEVICE void await_sums(Strip &sums)
{
    await_products<0>();
    asm volatile("" : OF_WIDTH(OPERANDS_, BLOCK_N));
}
