/* The portable dialect in C, for the tuner's own kernels that have no barrier. A workgroup is one
 * thread, and the groups are the pool's tasks. */
#pragma once

#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/program.h"

typedef float f32;
typedef double f64;
typedef int32_t i32;
typedef uint32_t u32;
typedef struct u32x4 {
    u32 x, y, z, w;
} u32x4;

#define f32(x) ((float)(x))
#define f64(x) ((double)(x))
#define i32(x) ((int32_t)(x))
#define u32(x) ((uint32_t)(x))

#define HAS_F64 1
#define FUNCTION static inline __attribute__((always_inline))
#define UNROLL
#define WORKGROUP_X 1
#define LOCAL_X 0U
#define GROUP_X u32(kt_group)
#define GROUPS_X u32(kt_call->threads)

#define KT_AT(buffer, i) (buffer)[i]
#define KT_AT4(type, buffer, i) (*(type *)((buffer) + (i)))
#define LOAD4(buffer, i) kt_four_##buffer(i)
#define STORE4(buffer, i, value) kt_four_##buffer(i) = (value)
#define ATOMIC_ADD(buffer, i, value) __atomic_fetch_add(&(buffer)[i], value, __ATOMIC_RELAXED)
#define ATOMIC_MIN(buffer, i, value) atomic_min(&(buffer)[i], value)

static inline void atomic_min(u32 *cell, u32 value) // NOLINT(readability-non-const-parameter)
{
    u32 seen = __atomic_load_n(cell, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(cell, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

typedef union f32_bits {
    f32 value;
    u32 bits;
} f32_bits;

#define f32_to_bits(x) ((f32_bits){.value = (x)}.bits)
#define f32_from_bits(x) ((f32_bits){.bits = (x)}.value)
#define f64_from_bits(low, high)        \
    ((union {                           \
         uint64_t bits;                 \
         f64 value;                     \
     }){(uint64_t)(high) << 32 | (low)} \
         .value)
#define f16_to_f32(bits) f32(dtype_load(KTUNE_F16, &(u32){bits}, 0))

#include "backends/dialect.kc"
