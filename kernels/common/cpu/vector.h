/* Vectors of reals, and their conversion from and to the types in memory, for a .simd.c file.
 * The build gives REAL_BITS, and picks the header of one instruction set. That defines:
 *
 *   SIMD_ISA                  its name
 *   TARGET, VECTOR_BYTES      the attribute that enables the instructions, and their width
 *   MULTIPLY_ADD(a, b, c)     a * b + c
 *   GREATER(a, b)             if an instruction gives a > b ? a : b
 *   FROM_F16, TO_F16, EXTEND  if instructions convert f16, and zero-extend 16 bits to 32
 *   TO_BF16                   if they round to bf16 in fewer steps than plain C
 *   SHORTEN                   if they narrow 32 bits that fit 16
 *   STREAM, STREAM_HALVES     if instructions store past the caches
 *   LOAD_BYTES, MASK_BYTES    if they load a vector's first bytes, and in multiples of what
 *   STORE_BYTES               if they store its first bytes, in any even count below the whole */
#pragma once

#include <string.h>

#include "kernels/common/cpu/isa.h"
#include "kernels/common/cpu/unroll.h"

#if defined(SIMD_AVX512)
#include "kernels/common/cpu/avx512.h"
#elif defined(SIMD_AVX2)
#include "kernels/common/cpu/avx2.h"
#elif defined(SIMD_NEON)
#include "kernels/common/cpu/neon.h"
#else
#include "kernels/common/cpu/portable.h"
#endif

#define SIMD_PASTE(name, isa, bits) name##_##isa##_##bits
#define SIMD_JOIN(name, isa, bits) SIMD_PASTE(name, isa, bits)
#define SIMD_NAME(name) SIMD_JOIN(name, SIMD_ISA, REAL_BITS)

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

static INLINE real sum_lanes(vector value)
{
    chunk folded = load_chunk(&value);
    UNROLL
    for (size_t lane = CHUNK_LANES; lane < LANES; lane += CHUNK_LANES)
        folded += load_chunk((const real *)&value + lane);
    real sum = folded[0];
    UNROLL
    for (size_t lane = 1; lane < CHUNK_LANES; lane++)
        sum += folded[lane];
    return sum;
}

#define CHOOSE(condition, a, b) (((bits)(condition) & (a)) | (~(bits)(condition) & (b)))

#if REAL_BITS == 64

#define FOR_TYPE(type, function, ...) function(REAL, __VA_ARGS__)
#define load_as(type, from) ((void)(type), load(from))
#define load_chunk_as(type, from) ((void)(type), load_chunk(from))
#define load_one_as(type, from) (*(const real *)(from))
#define store_as(type, to, value) ((void)(type), store(to, value))

#else
#include "kernels/common/cpu/halves.h"

typedef VECTOR_OF(uint8_t, LANES) lane_bytes;

/* Left to itself, GCC does this a lane at a time on x86. */
static INLINE lane_bytes low_bytes(bits words)
{
#if defined(SIMD_AVX512)
    return (lane_bytes)_mm512_cvtepi32_epi8((__m512i)words);
#elif defined(SIMD_AVX2)
    __m256i fours = _mm256_shuffle_epi8((__m256i)words, _mm256_set1_epi32(0x0C080400));
    return (lane_bytes)_mm_cvtsi128_si64(
        _mm_unpacklo_epi32(_mm256_castsi256_si128(fours), _mm256_extracti128_si256(fours, 1)));
#else
    return __builtin_convertvector(words, lane_bytes);
#endif
}

#endif

/* The first bytes of a vector. The others are 0, and their memory is not touched. */
static INLINE vector load_bytes(const void *from, size_t bytes)
{
#if defined(LOAD_BYTES)
    if (bytes % MASK_BYTES == 0)
        return (vector)LOAD_BYTES(from, bytes);
#endif
    vector value = {0};
    if (bytes == sizeof value)
        return load(from);
    memcpy(&value, from, bytes);
    return value;
}

static INLINE void store_bytes(void *to, vector value, size_t bytes)
{
    if (bytes == sizeof value)
        store(to, value);
    else
#if defined(STORE_BYTES)
        STORE_BYTES(to, value, bytes);
#else
        memcpy(to, &value, bytes);
#endif
}

/* The first `count` lanes, of at most LANES. The others are 0. */
static INLINE vector load_some_as(ktune_dtype type, const void *from, size_t count)
{
    if (__builtin_constant_p(count) && count == LANES)
        return load_as(type, from);
#if !defined(LOAD_BYTES)
    if (count == LANES)
        return load_as(type, from);
#endif
    vector elements = load_bytes(from, count * size_of(type));
    return load_as(type, &elements);
}

static INLINE void store_some_as(ktune_dtype type, void *to, vector value, size_t count)
{
    if (__builtin_constant_p(count) && count == LANES) {
        store_as(type, to, value);
        return;
    }
    vector elements = {0};
    store_as(type, &elements, value);
    store_bytes(to, elements, count * size_of(type));
}

/* Stores past the caches, which spares reading the line first. `to` is aligned to the bytes that
 * are stored, and a thread calls end_streams before another may read them. */
static INLINE void stream_as(ktune_dtype type, void *to, vector value)
{
#if defined(STREAM_HALVES)
    if (type == REAL)
        STREAM(to, value);
    else
        STREAM_HALVES(to, narrow(type, value));
#elif defined(STREAM)
    (void)type;
    STREAM(to, value);
#else
    store_as(type, to, value);
#endif
}

static INLINE void end_streams(void)
{
#if defined(STREAM)
    _mm_sfence();
#endif
}
