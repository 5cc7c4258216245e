/* Vectors of reals, and their conversion from and to the types in memory. */
#pragma once

#include <string.h>

#include "kernels/gemm/cpu/micro_kernels.h"

/* Arrays of vectors stay in registers only if every loop over them is unrolled. Given a count,
 * Clang would unroll before inlining makes the bounds constant. */
#if defined(__clang__)
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 24")
#endif
#define NO_UNROLL _Pragma("GCC unroll 1")

/* Checks of every unrolled index would take minutes to compile. Addresses are still checked. */
#define INLINE TARGET __attribute__((always_inline, no_sanitize("undefined"))) inline

#define VECTOR_OF(type, bytes) type __attribute__((vector_size(bytes)))

#if REAL_BITS == 64
#define REAL KTUNE_F64
typedef double real;
typedef uint64_t lane_bits;
#else
#define REAL KTUNE_F32
typedef float real;
typedef uint32_t lane_bits;
typedef VECTOR_OF(uint16_t, VECTOR_BYTES / 2) halves;
#endif

/* A chunk is the vector that every processor has, and shuffles cheaply. */
typedef VECTOR_OF(real, VECTOR_BYTES) vector;
typedef VECTOR_OF(lane_bits, VECTOR_BYTES) bits;
typedef VECTOR_OF(real, 16) chunk;

enum { LANES = sizeof(vector) / sizeof(real), CHUNK_LANES = sizeof(chunk) / sizeof(real) };

/* Subtracting 0 changes no number, not even -0, so the compiler leaves it out. */
static INLINE vector broadcast(real x)
{
    return x - (vector){0};
}

static INLINE vector load(const void *from)
{
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

static INLINE void store(void *to, vector value)
{
    memcpy(to, &value, sizeof value);
}

static INLINE chunk load_chunk(const void *from)
{
    chunk value;
    memcpy(&value, from, sizeof value);
    return value;
}

#define CHOOSE(condition, a, b) (((bits)(condition) & (a)) | (~(bits)(condition) & (b)))

#if REAL_BITS == 64

#define FOR_TYPE(type, function, ...) function(REAL, __VA_ARGS__)
#define load_as(type, from) ((void)(type), load(from))
#define load_chunk_as(type, from) ((void)(type), load_chunk(from))
#define load_one_as(type, from) (*(const real *)(from))
#define store_as(type, to, value) store(to, value)

#else
#include "kernels/gemm/cpu/simd/halves.h"
#endif
