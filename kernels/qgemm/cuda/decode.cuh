/* Turns packed codes into the registers that the matrix units multiply. A register holds neighbours
 * along k, in their order: two halves or four i8, as X has. Nothing is rounded. */
#pragma once
#include "../../common/cuda/base.cuh"

constexpr bool is_ternary = DTYPE_IS_TERNARY;
constexpr int exponent_bits = DTYPE_EXPONENT_BITS; /* 0 for an integer */
constexpr u32 in_byte = 8 / DTYPE_WIDTH;

/* Whether the operands and the sums are integers; and how assembly takes a sum. */
constexpr bool is_integer = ACT_BYTES == 1;
#if ACT_BYTES == 1
#define SUM_KIND "+r"
#else
#define SUM_KIND "+f"
#endif

/* What a word of codes decodes to; and as many activations. */
constexpr int word_registers = 32 / DTYPE_WIDTH * ACT_BYTES / 4;
using Decoded = Run<u32, word_registers>;

/* Of X's halves. The greatest power of two brings the least subnormal to 2 ^ -short_bits. */
constexpr int fraction_bits = ACT_IS_BF16 ? 7 : 10, top_exponent = ACT_IS_BF16 ? 127 : 15;
constexpr int short_bits = fraction_bits - 1;

/* A decoded half is too small by this factor, which is cheaper to put on its sum. */
constexpr f32 decoded_unit = exponent_bits >= 4 ? 1 : exponent_bits == 2 ? 1 << 14 : 1 << short_bits;

/* Each digit of `picks` names a byte of the two words; or with 8 added, copies of its top bit. */
DEVICE u32 pick_bytes(u32 low, u32 high, u32 picks)
{
    u32 picked;
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(picks));
    return picked;
}

/* The compiler takes two instructions for each of these when it sees two constants. */
DEVICE u32 flip_and_mask(u32 word, u32 flips, u32 mask)
{
    u32 result;
    asm("lop3.b32 %0, %1, %2, %3, 0x28;" : "=r"(result) : "r"(word), "r"(flips), "r"(mask));
    return result;
}

DEVICE u32 blend(u32 mask, u32 inside, u32 outside)
{
    u32 result;
    asm("lop3.b32 %0, %1, %2, %3, 0xCA;" : "=r"(result) : "r"(mask), "r"(inside), "r"(outside));
    return result;
}

DEVICE u32 fma_halves(u32 a, u32 b, u32 c)
{
    u32 result;
#if ACT_IS_BF16
    asm("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
#else
    asm("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
#endif
    return result;
}

/* An instruction has room for one constant, and the compiler would load another anew for each use.
 * It cannot know that this adds 0. */
DEVICE u32 in_register(u32 constant)
{
    return constant + threadIdx.z;
}

/* As a half. */
DEVICE constexpr u32 power_of_two(int exponent)
{
    return (exponent + top_exponent) << fraction_bits;
}

/* An integer code, with `integer_flips` flipped, is its value plus 2 ^ offset_bit. One of a
 * type with offsets has no sign, and is its value. */
constexpr u32 lowest_bits = ~0u / ((1 << DTYPE_WIDTH) - 1);
constexpr u32 integer_flips = is_ternary || DTYPE_HAS_OFFSETS ? 0 : lowest_bits << (DTYPE_WIDTH - 1);
constexpr int offset_bit = is_ternary ? 0 : DTYPE_WIDTH - 1;

/* That holds for ternary once its 11 has become 01. */
DEVICE u32 as_integers(u32 word)
{
    return is_ternary ? word & ~(word << 1 & 0xAAAAAAAA) : word;
}

/* Alone in a half, a code is a subnormal. One instruction then takes both the offset and the place
 * in the byte out of two. */
DEVICE Decoded decode_integers(u32 word)
{
    constexpr int width = DTYPE_WIDTH;
    constexpr u32 mask = ((1 << width) - 1) * 0x01010101u;
    const u32 less_offset =
        DTYPE_HAS_OFFSETS ? 0 : (0x8000 | power_of_two(offset_bit - short_bits)) * 0x00010001;
    Decoded decoded;
    UNROLL for (int i = 0; i < word_registers; i++) {
        const int byte = 2 * i * width / 8, place = 2 * i * width % 8;
        const int next_place = (place + width) % 8;
        const u32 first = flip_and_mask(word, integer_flips, mask << place);
        const u32 second = flip_and_mask(word, integer_flips, mask << next_place);
        const u32 pair = width == 8 ? pick_bytes(first, 0, 0x4140 + 0x0101 * byte)
                                    : pick_bytes(first, second, 0x8480 + 0x1111 * byte);
        const u32 factors =
            power_of_two(top_exponent - place) | power_of_two(top_exponent - next_place) << 16;
        decoded.at[i] = fma_halves(pair, in_register(factors), less_offset);
    }
    return decoded;
}

/* Codes 0 and 1 of the word, or 2 and 3, each as the top of a half. That is all that e5m2 needs. */
DEVICE u32 widen_bytes(u32 word, int pair)
{
    return pick_bytes(word, 0, 0x1404 + 0x2020 * pair);
}

DEVICE u32 decode_e4m3(u32 word, int pair)
{
#if __CUDA_ARCH__ >= 890
    u32 halves;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(u16(word >> 16 * pair)));
    return halves;
#else
    const u32 codes = widen_bytes(word, pair);
    const u32 magnitudes = codes >> 1 & 0x3F803F80;
    const u32 top_if_nan = (magnitudes + 0x00800080) & 0x40004000;
    return fma_halves((codes & 0x80008000) | magnitudes | top_if_nan,
                      power_of_two(8) * 0x00010001, 0);
#endif
}

/* A code's sign goes to the top of a half, and its other bits to either side of the point. */
DEVICE u32 decode_e2m1(u32 word, int byte)
{
    const u32 even = blend(0x80808080, word << 4, word << 1);
    const u32 odd = blend(0x80808080, word, word >> 3);
    const u32 two_pairs = pick_bytes(even, odd, 0x5410 + 0x2222 * (byte / 2));
    return (byte % 2 ? two_pairs : two_pairs << 8) & 0x8E008E00;
}

/* Codes, one to a digit, pick their values from a table. */
DEVICE u32 decode_ternary_to_i8(u32 word, int byte)
{
    constexpr u32 values = 0x000100FF;
    const u32 even = pick_bytes(values, 0, (word & 0x33333333) >> byte / 2 * 16);
    const u32 odd = pick_bytes(values, 0, (word >> 2 & 0x33333333) >> byte / 2 * 16);
    return pick_bytes(even, odd, 0x5140 + 0x2222 * (byte % 2));
}

DEVICE Decoded decode(u32 word)
{
    if constexpr (exponent_bits == 0 && !is_integer) {
        return decode_integers(as_integers(word));
    } else {
        Decoded decoded;
        UNROLL for (int i = 0; i < word_registers; i++)
            decoded.at[i] = exponent_bits == 4   ? decode_e4m3(word, i)
                            : exponent_bits == 5 ? widen_bytes(word, i)
                            : exponent_bits == 2 ? decode_e2m1(word, i)
                                                 : decode_ternary_to_i8(word, i);
        return decoded;
    }
}
