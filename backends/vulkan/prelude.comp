#version 450
/* The portable dialect in GLSL. */
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require

#define f32 float
#define f64 double
#define i32 int
#define u32 uint
#define f32x4 vec4
#define f64x4 dvec4
#define i32x4 ivec4
#define u32x2 uvec2
#define u32x4 uvec4

#if HAS_NARROW_STORAGE
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#define i8 int8_t
#define u8 uint8_t
#define i16 int16_t
#define u16 uint16_t
#endif

#if HAS_I64
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#define i64 int64_t
#define u64 uint64_t
#endif

/* Vulkan doesn't relate a thread's index to its subgroup, so the index is made from the subgroup's. */
#if KT_LANES
#extension GL_KHR_shader_subgroup_shuffle : require
#define SUBGROUP_SIZE KT_LANES
#define kt_swap_u32(bits, mask) subgroupShuffleXor(bits, mask)
#define KT_THREADS (WORKGROUP_X * WORKGROUP_Y * WORKGROUP_Z)
#define KT_LOCAL_SIZE local_size_x = KT_THREADS
#if KT_LIKE_CUDA
#define KT_THREAD gl_LocalInvocationID.x
#else
#define KT_THREAD (gl_SubgroupID * u32(KT_LANES) + gl_SubgroupInvocationID)
#endif
#define LOCAL_X (KT_THREADS == WORKGROUP_X ? KT_THREAD : KT_THREAD % u32(WORKGROUP_X))
#define LOCAL_Y (KT_THREAD / u32(WORKGROUP_X) % u32(WORKGROUP_Y))
#define LOCAL_Z (KT_THREAD / u32(WORKGROUP_X * WORKGROUP_Y) % u32(WORKGROUP_Z))
#else
#define KT_LOCAL_SIZE local_size_x = WORKGROUP_X, local_size_y = WORKGROUP_Y, local_size_z = WORKGROUP_Z
#define LOCAL_X gl_LocalInvocationID.x
#define LOCAL_Y gl_LocalInvocationID.y
#define LOCAL_Z gl_LocalInvocationID.z
#endif

/* OpSDot on packed bytes, which older compilers have no GLSL for. */
#if KT_USES_DOT && HAS_INTEGER_DOT
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019],
                  id = 4450) int kt_signed_dot(uint a, uint b, spirv_literal int format);
#define dot_i8x4(a, b, sum) (kt_signed_dot(a, b, 0) + (sum))
#endif

/* A type's name may have been replaced by the time that it is pasted into these. */
#define kt_swap_float kt_swap_f32
#define kt_swap_double kt_swap_f64
#define kt_swap_int kt_swap_i32
#define kt_swap_uint kt_swap_u32
#define kt_max_float fmax
#define kt_max_double fmax
#define kt_max_int MAX
#define kt_max_uint MAX
#define kt_parts_float kt_parts_f32
#define kt_parts_double kt_parts_f64
#define kt_parts_int kt_parts_i32
#define kt_parts_uint kt_parts_u32

#define FUNCTION
#define GROUP_X gl_WorkGroupID.x
#define GROUP_Y gl_WorkGroupID.y
#define GROUP_Z gl_WorkGroupID.z
#define GROUPS_X gl_NumWorkGroups.x
#define GROUPS_Y gl_NumWorkGroups.y
#define GROUPS_Z gl_NumWorkGroups.z

#define BARRIER() barrier()
#define UNROLL [[unroll]]
#define NO_UNROLL [[dont_unroll]]

/* Each buffer is seen as elements, as fours of them, and as 16 bytes at a time. */
#define KT_AT(name, i) kt_ones_##name[kt_offset_##name + u32(i)]
#define KT_AT4(type, name, i) kt_fours_##name[(kt_offset_##name + u32(i)) >> 2]
#define KT_WORDS(name, i) kt_words_##name[(kt_offset_##name + u32(i)) / kt_per_words_##name]
#define LANE(array, i, lane) array[i][lane]

#define ATOMIC_ADD(name, i, value) atomicAdd(KT_AT(name, i), value)
#define ATOMIC_MIN(name, i, value) atomicMin(KT_AT(name, i), value)
#define ATOMIC_MAX(name, i, value) atomicMax(KT_AT(name, i), value)
#define SHARED_ATOMIC_ADD(array, i, value) atomicAdd(array[i], value)

#define fabs(x) abs(x)
#define fmax(x, y) max(x, y)
#define fmin(x, y) min(x, y)
#define popcount(x) u32(bitCount(x))
#define f32_to_bits(x) floatBitsToUint(x)
#ifndef f32_from_bits
#define f32_from_bits(x) uintBitsToFloat(x)
#endif
#define f64_to_bits(x) unpackDouble2x32(x)
#define f64_from_bits(low, high) packDouble2x32(uvec2(low, high))

/* Both conversions are exact, or round to nearest even, with or without the modes of guarantees.h. */
#if KT_SUBNORMALS || KT_LIKE_CUDA
#define f16_to_f32(bits) unpackHalf2x16(bits).x
#else
f32 f16_to_f32(u32 bits)
{
    const u32 subnormal = f32_to_bits(f32(bits & 0x3FFu) * (1.0 / 16777216.0)) | (bits & 0x8000u) << 16;
    return (bits & 0x7C00u) == 0u ? f32_from_bits(subnormal) : unpackHalf2x16(bits).x;
}
#endif

#if KT_LIKE_CUDA
#define f32s_to_f16x2(low, high) packHalf2x16(vec2(low, high))
#define f32_to_f16(x) f32s_to_f16x2(x, 0.0)
#elif KT_ROUNDING
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define f32s_to_f16x2(low, high) packFloat2x16(f16vec2(vec2(low, high)))
#define f32_to_f16(x) f32s_to_f16x2(x, 0.0)
#else
u32 f32_to_f16(f32 value)
{
    const u32 bits = f32_to_bits(value), magnitude = bits & 0x7FFFFFFFu;
    const u32 rebiased = magnitude - (112u << 23);
    const u32 normal = min((rebiased + 0xFFFu + (magnitude >> 13 & 1u)) >> 13, 0x7C00u);
    const u32 subnormal = u32(roundEven(f32_from_bits(min(magnitude, 113u << 23)) * 16777216.0));
    const u32 rounded = magnitude < 113u << 23 ? subnormal : normal;
    return (magnitude > 0x7F800000u ? 0x7FFFu : rounded) | (bits >> 16 & 0x8000u);
}
#endif
