/* A way to decode integers to f16 in half the instructions, for codes so narrow that memory would
 * bring them faster than decode.cuh can use them. It leaves two things for its caller to make up,
 * which is cheap where many rows of W meet the same activations:
 *
 * - A register pairs a code from each half of the word, and not neighbours.
 * - A value is raised by a constant, of at most 66 for two bits. Taking the constants' products
 *   out again costs a sum about six of its 24 bits. */
#pragma once
#include "decode.cuh"

/* Zero, in every code. */
constexpr u32 zero_codes = is_ternary ? lowest_bits : 0;

/* Each shift of the word brings a few codes to the top of a half's fraction. A code then gets the
 * exponent by which it counts the same as in decode.cuh. */
DEVICE Decoded decode_raised(u32 word)
{
    constexpr int width = DTYPE_WIDTH, at_once = 1 + 4 / width;
    constexpr u32 mask = (1 << width) - 1;
    const u32 codes = as_integers(word);
    Decoded decoded;
    UNROLL for (int i = 0; i < word_registers; i++) {
        const int place = 10 - (at_once - i % at_once) * width, shift = place - i * width;
        const u32 flips = power_of_two(1 - place) | (integer_flips & mask) << place;
        asm("lop3.b32 %0, %1, %2, %3, 0x6A;"
            : "=r"(decoded.at[i])
            : "r"(shift > 0 ? codes << shift : codes >> -shift), "r"(mask * 0x00010001 << place),
              "r"(in_register(flips * 0x00010001)));
    }
    return decoded;
}

/* Puts a word's activations in that order. */
DEVICE Decoded pair_halves(Decoded x)
{
    Decoded paired;
    UNROLL for (int i = 0; i < word_registers; i++)
        paired.at[i] = pick_bytes(x.at[i / 2], x.at[(i + word_registers) / 2],
                                  i % 2 ? 0x7632 : 0x5410);
    return paired;
}
