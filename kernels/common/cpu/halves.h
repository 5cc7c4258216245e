/* The part of vector.h that widens f16 and bf16 to f32, and rounds to them, ties to even. */
#pragma once

/* Compiles an inline function for each type, so that its loops test none. */
#define FOR_TYPE(type, function, ...)                           \
    ((type) == KTUNE_F16    ? function(KTUNE_F16, __VA_ARGS__)  \
     : (type) == KTUNE_BF16 ? function(KTUNE_BF16, __VA_ARGS__) \
                            : function(REAL, __VA_ARGS__))

#ifndef EXTEND
#define EXTEND(value) __builtin_convertvector(value, bits)
#endif
#ifndef SHORTEN
#define SHORTEN(value) __builtin_convertvector(value, halves)
#endif

static INLINE bits round_off(bits value, int dropped)
{
    return (value + ((1U << (dropped - 1)) - 1) + (value >> dropped & 1)) >> dropped;
}

#ifndef FROM_F16
#define FROM_F16 decode_f16
#define TO_F16 encode_f16

enum { EXTRA_BITS = 23 - 10, EXTRA_BIAS = (127 - 15) << 23 };

/* A subnormal f16 counts steps of 2^-24, as the low bits of an f32 just above 0.5 do. */
static INLINE vector decode_f16(halves value)
{
    bits sign = (EXTEND(value) & 0x8000) << 16, magnitude = EXTEND(value) & 0x7FFF;
    bits normal = (magnitude << EXTRA_BITS) + EXTRA_BIAS;
    bits subnormal = (bits)((vector)((bits)broadcast(0.5F) + magnitude) - 0.5F);
    bits finite = CHOOSE(magnitude < 0x400, subnormal, normal);
    return (vector)(sign | CHOOSE(magnitude < 0x7C00, finite, normal + EXTRA_BIAS));
}

static INLINE halves encode_f16(vector value)
{
    bits sign = (bits)value >> 16 & 0x8000;
    vector magnitude = (vector)((bits)value & 0x7FFFFFFF);
    bits normal = round_off((bits)magnitude - EXTRA_BIAS, EXTRA_BITS);
    bits subnormal = (bits)(magnitude + 0.5F) - (bits)broadcast(0.5F);
    bits finite = CHOOSE(magnitude < 0x1p-14F, subnormal, normal);
    bits beyond = CHOOSE(magnitude >= 0x1p16F, 0x7C00, 0x7FFF);
    return __builtin_convertvector(sign | CHOOSE(magnitude < 0x1p16F, finite, beyond), halves);
}
#endif

#ifndef TO_BF16
#define TO_BF16 encode_bf16

static INLINE halves encode_bf16(vector value)
{
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
    bits rounded = round_off((bits)value, 16) | (bits)(value != value) >> 17;
    return (halves)SHORTEN(rounded);
}
#endif

static INLINE vector widen(ktune_dtype type, halves value)
{
    return type == KTUNE_F16 ? (vector)FROM_F16(value) : (vector)((bits)EXTEND(value) << 16);
}

static INLINE halves narrow(ktune_dtype type, vector value)
{
    return type == KTUNE_F16 ? (halves)TO_F16(value) : (halves)TO_BF16(value);
}

static INLINE vector load_as(ktune_dtype type, const void *from)
{
    if (type == REAL)
        return load(from);
    halves value;
    memcpy(&value, from, sizeof value);
    return widen(type, value);
}

static INLINE chunk load_chunk_as(ktune_dtype type, const void *from)
{
    if (type == REAL)
        return load_chunk(from);
    uint64_t four;
    memcpy(&four, from, sizeof four);
    vector value = widen(type, (halves)(VECTOR_OF(uint64_t, sizeof(halves))){four});
    return load_chunk(&value);
}

static INLINE real load_one_as(ktune_dtype type, const void *from)
{
    return type == REAL ? *(const real *)from : widen(type, (halves){*(const uint16_t *)from})[0];
}

static INLINE void store_as(ktune_dtype type, void *to, vector value)
{
    if (type == REAL) {
        store(to, value);
    } else {
        halves rounded = narrow(type, value);
        memcpy(to, &rounded, sizeof rounded);
    }
}
