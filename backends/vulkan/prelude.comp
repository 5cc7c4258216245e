#version 450
/* The portable dialect in GLSL. */
#extension GL_EXT_control_flow_attributes : require

#define f32 float
#define f64 double
#define i32 int
#define u32 uint
#define f32x4 vec4
#define i32x4 ivec4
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

#define FUNCTION

#define LOCAL_X gl_LocalInvocationID.x
#define LOCAL_Y gl_LocalInvocationID.y
#define LOCAL_Z gl_LocalInvocationID.z
#define GROUP_X gl_WorkGroupID.x
#define GROUP_Y gl_WorkGroupID.y
#define GROUP_Z gl_WorkGroupID.z
#define GROUPS_X gl_NumWorkGroups.x
#define GROUPS_Y gl_NumWorkGroups.y
#define GROUPS_Z gl_NumWorkGroups.z

#define BARRIER() barrier()
#define UNROLL [[unroll]]
#define NO_UNROLL [[dont_unroll]]

/* Each buffer is bound twice, as elements and as fours of them. */
#define KT_AT(name, i) kt_ones_##name[kt_offset_##name + u32(i)]
#define KT_AT4(type, name, i) kt_fours_##name[(kt_offset_##name + u32(i)) >> 2]
#define LANE(array, i, lane) array[i][lane]

#define ATOMIC_ADD(name, i, value) atomicAdd(KT_AT(name, i), value)
#define ATOMIC_MIN(name, i, value) atomicMin(KT_AT(name, i), value)
#define ATOMIC_MAX(name, i, value) atomicMax(KT_AT(name, i), value)
#define SHARED_ATOMIC_ADD(array, i, value) atomicAdd(array[i], value)

#define fabs(x) abs(x)
#define popcount(x) u32(bitCount(x))
#define f32_to_bits(x) floatBitsToUint(x)
#define f32_from_bits(x) uintBitsToFloat(x)
#define f64_from_bits(low, high) packDouble2x32(uvec2(low, high))
#define f16_to_f32(bits) unpackHalf2x16(bits).x
#define f32_to_f16(x) packHalf2x16(vec2(x, 0.0))
