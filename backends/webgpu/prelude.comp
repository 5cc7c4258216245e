/* What WebGPU changes in the GLSL dialect. A binding has only one type there, and no elements under
 * 32 bits. So each buffer is an array of words, and functions reach its elements. */
#undef i8
#undef u8
#undef i16
#undef u16
#define i8 int
#define u8 uint
#define i16 int
#define u16 uint

/* In fours, which move in one access. */
#define KT_QUADS(name, place) \
    layout(binding = place, std430) buffer kt_block_##name { uvec4 kt_in_##name[]; }; \
    uint kt_word_##name(uint kt_w) { return kt_in_##name[kt_w >> 2][kt_w & 3u]; } \
    void kt_set_##name(uint kt_w, uint kt_v) { kt_in_##name[kt_w >> 2][kt_w & 3u] = kt_v; } \
    uvec4 kt_quad_##name(uint kt_w) { return kt_in_##name[kt_w >> 2]; } \
    void kt_set_quad_##name(uint kt_w, uvec4 kt_v) { kt_in_##name[kt_w >> 2] = kt_v; }

/* One by one, as atomic operations need them. */
#define KT_SINGLES(name, place, type) \
    layout(binding = place, std430) buffer kt_block_##name { type kt_in_##name[]; }; \
    uint kt_word_##name(uint kt_w) { return uint(kt_in_##name[kt_w]); } \
    void kt_set_##name(uint kt_w, uint kt_v) { kt_in_##name[kt_w] = type(kt_v); } \
    uvec4 kt_quad_##name(uint kt_w) \
    { \
        return uvec4(kt_in_##name[kt_w], kt_in_##name[kt_w + 1u], kt_in_##name[kt_w + 2u], kt_in_##name[kt_w + 3u]); \
    } \
    void kt_set_quad_##name(uint kt_w, uvec4 kt_v) \
    { \
        UNROLL for (uint kt_i = 0u; kt_i < 4u; kt_i++) \
            kt_in_##name[kt_w + kt_i] = type(kt_v[kt_i]); \
    }

#define KT_PLACE(name, i) (kt_offset_##name + u32(i))
#define KT_WORD_OF(name, i) (KT_PLACE(name, i) / (kt_per_words_##name / 4u))

#define KT_WIDE(name, type, four, from_bits, four_from_bits, to_bits, four_to_bits) \
    type kt_get_##name(uint kt_i) { return from_bits(kt_word_##name(KT_PLACE(name, kt_i))); } \
    void kt_put_##name(uint kt_i, type kt_v) { kt_set_##name(KT_PLACE(name, kt_i), to_bits(kt_v)); } \
    four kt_get4_##name(uint kt_i) { return four_from_bits(kt_quad_##name(KT_PLACE(name, kt_i))); } \
    void kt_put4_##name(uint kt_i, four kt_v) { kt_set_quad_##name(KT_PLACE(name, kt_i), four_to_bits(kt_v)); }
#define KT_ELEMENTS_f32(name) KT_WIDE(name, float, vec4, uintBitsToFloat, uintBitsToFloat, floatBitsToUint, floatBitsToUint)
#define KT_ELEMENTS_i32(name) KT_WIDE(name, int, ivec4, int, ivec4, uint, uvec4)
#define KT_ELEMENTS_u32(name) KT_WIDE(name, uint, uvec4, uint, uvec4, uint, uvec4)

#define KT_SHIFT(name, i, bits) (KT_PLACE(name, i) * bits & 31u)
#define KT_NARROW(name, type, bits) \
    type kt_get_##name(uint kt_i) \
    { \
        return type(kt_word_##name(KT_WORD_OF(name, kt_i)) << 32u - bits - KT_SHIFT(name, kt_i, bits)) >> 32u - bits; \
    } \
    uvec2 kt_get4_##name(uint kt_i) \
    { \
        return uvec2(kt_word_##name(KT_WORD_OF(name, kt_i)), kt_word_##name(KT_WORD_OF(name, kt_i) + 1u)); \
    } \
    void kt_put4_##name(uint kt_i, uvec2 kt_v) \
    { \
        kt_set_##name(KT_WORD_OF(name, kt_i), kt_v.x); \
        kt_set_##name(KT_WORD_OF(name, kt_i) + 1u, kt_v.y); \
    }

/* Another thread may be storing the rest of the word. */
#define KT_NARROW_STORES(name, type, bits) \
    void kt_put_##name(uint kt_i, type kt_v) \
    { \
        const uint kt_mask = (1u << bits) - 1u << KT_SHIFT(name, kt_i, bits); \
        atomicAnd(kt_in_##name[KT_WORD_OF(name, kt_i)], ~kt_mask); \
        atomicOr(kt_in_##name[KT_WORD_OF(name, kt_i)], uint(kt_v) << KT_SHIFT(name, kt_i, bits) & kt_mask); \
    }

#undef KT_AT
#undef KT_AT4
#undef KT_WORDS
#undef STORE_WORDS
#undef KT_STORE4_plain
#undef KT_STORE4_f16
#undef KT_STORE4_bf16
#undef ATOMIC_ADD
#undef ATOMIC_MIN
#undef ATOMIC_MAX
#define KT_AT(name, i) KT_FOR(kt_get_, name)(u32(i))
#define KT_AT4(type, name, i) kt_get4_##name(u32(i))
#define KT_WORDS(name, i) kt_quad_##name(KT_WORD_OF(name, i))
#define KT_SET_WORDS(name, i, words) kt_set_quad_##name(KT_WORD_OF(name, i), words)
#define STORE_WORDS(name, i, words) KT_SET_WORDS(name, i, words)
#define KT_STORE4_plain(name, i, four) kt_put4_##name(u32(i), four)
#define KT_STORE4_f16(name, i, four) kt_put4_##name(u32(i), f32x4_to_f16x4(four))
#define KT_STORE4_bf16(name, i, four) kt_put4_##name(u32(i), f32x4_to_bf16x4(four))
#define KT_ATOM(name, i) kt_in_##name[KT_PLACE(name, i)]
#define ATOMIC_ADD(name, i, value) atomicAdd(KT_ATOM(name, i), value)
#define ATOMIC_MIN(name, i, value) atomicMin(KT_ATOM(name, i), value)
#define ATOMIC_MAX(name, i, value) atomicMax(KT_ATOM(name, i), value)
