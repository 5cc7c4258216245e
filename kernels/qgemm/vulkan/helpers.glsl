/* What cooperative.kc needs before its body. */
#include "../../gemm/vulkan/matrices.glsl"
#include "../codes.kc"

#define kt_ones_a kt_ones_x
#define kt_words_a kt_words_x
#define kt_offset_a kt_offset_x

/* The code at `place` in the word and the next one, as two f16. Nothing is rounded. */
FUNCTION u32 decode_pair(u32 word, u32 place)
{
#if EXPONENT_BITS
    return packFloat2x16(f16vec2(CODE_UNIT * vec2(decode(word, place, 0u), decode(word, place + 1u, 0u))));
#else
    /* As in `decode`: in the fraction of 1024, a code with its sign bit flipped has the weight 1. */
    const u32 rest = (0x6400u | 1u << (DTYPE_WIDTH - 1)) * 0x10001u;
    const u32 two = bitfieldExtract(as_signed(word), i32(place * DTYPE_WIDTH), 2 * DTYPE_WIDTH);
    const u32 apart = (two | two << (16 - DTYPE_WIDTH)) & CODE_MASK * 0x10001u;
    return packFloat2x16(unpackFloat2x16(apart ^ rest) - unpackFloat2x16(rest));
#endif
}
