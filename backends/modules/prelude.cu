/* The portable dialect in CUDA C++ and in HIP. */
typedef float f32;
typedef double f64;
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

#define FUNCTION __device__ __forceinline__

#define KT_OPERATOR(op) \
    friend FUNCTION kt_vector operator op(kt_vector a, kt_vector b) \
    { \
        return kt_vector(a.x op b.x, a.y op b.y, a.z op b.z, a.w op b.w); \
    } \
    FUNCTION void operator op##=(kt_vector b) \
    { \
        *this = *this op b; \
    }

template <typename T> struct alignas(16) kt_vector {
    T x, y, z, w;
    kt_vector() = default;
    FUNCTION kt_vector(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
    FUNCTION kt_vector(T all) : x(all), y(all), z(all), w(all) {}
    KT_OPERATOR(+)
    KT_OPERATOR(-)
    KT_OPERATOR(*)
    KT_OPERATOR(/)
};

struct alignas(8) u32x2 {
    u32 x, y;
    u32x2() = default;
    FUNCTION u32x2(u32 x, u32 y) : x(x), y(y) {}
};

typedef kt_vector<f32> f32x4;
typedef kt_vector<f64> f64x4;
typedef kt_vector<i32> i32x4;
typedef kt_vector<u32> u32x4;

#define LOCAL_X threadIdx.x
#define LOCAL_Y threadIdx.y
#define LOCAL_Z threadIdx.z
#define GROUP_X blockIdx.x
#define GROUP_Y blockIdx.y
#define GROUP_Z blockIdx.z
#define GROUPS_X gridDim.x
#define GROUPS_Y gridDim.y
#define GROUPS_Z gridDim.z

/* On Hopper a built-in kernel lets the next launch start at once, and then awaits the one before. Its
 * pointers are not restricted there, since the compiler may move loads through those above the wait. */
#if __CUDA_ARCH__ >= 900
#define KT_RESTRICT_UNLESS_EARLY
#define KT_AWAIT_INPUTS asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#else
#define KT_RESTRICT_UNLESS_EARLY __restrict__
#define KT_AWAIT_INPUTS
#endif

#define BARRIER() __syncthreads()
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

#define KT_AT(buffer, i) buffer[i]
#define KT_AT4(type, buffer, i) (*(type *)(buffer + (i)))
#define KT_WORDS(buffer, i) KT_AT4(u32x4, buffer, i)
#define KT_SHARED_ADDRESS(array) u32(__cvta_generic_to_shared(array))
#define LANE(array, i, lane) ((&array[i].x)[lane])

#define ATOMIC_ADD(buffer, i, value) atomicAdd(&buffer[i], value)
#define ATOMIC_MIN(buffer, i, value) atomicMin(&buffer[i], value)
#define ATOMIC_MAX(buffer, i, value) atomicMax(&buffer[i], value)
#define SHARED_ATOMIC_ADD(array, i, value) atomicAdd(&array[i], value)

/* A wave of 64 lanes is two subgroups. */
#define SUBGROUP_SIZE 32

#define popcount(x) u32(__popc(x))
#define f32_to_bits(x) __float_as_uint(x)
#define f32_from_bits(x) __uint_as_float(x)
#define f64_to_bits(x) u32x2(__double2loint(x), __double2hiint(x))
#define f64_from_bits(low, high) __hiloint2double(i32(high), i32(low))

#ifdef __HIP__

#define kt_swap_u32(bits, mask) __shfl_xor(bits, mask, SUBGROUP_SIZE)
#define f16_to_f32(bits) f32(__builtin_bit_cast(_Float16, u16(bits)))
#define f32_to_f16(value) u32(__builtin_bit_cast(u16, _Float16(f32(value))))

#if defined(__GFX11__) || defined(__GFX12__)
#define dot_i8x4(a, b, sum) __builtin_amdgcn_sudot4(true, i32(a), true, i32(b), sum, false)
#elif defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx1030__)
#define dot_i8x4(a, b, sum) __builtin_amdgcn_sdot4(i32(a), i32(b), sum, false)
#endif

#else

#define kt_swap_u32(bits, mask) __shfl_xor_sync(0xFFFFFFFFu, bits, mask)

#if KT_USES_DOT && __CUDA_ARCH__ >= 610
#define dot_i8x4 kt_dp4a
FUNCTION i32 kt_dp4a(u32 a, u32 b, i32 sum)
{
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}
#endif

FUNCTION f32 f16_to_f32(u32 bits)
{
    f32 value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(u16(bits)));
    return value;
}

FUNCTION u32 f32_to_f16(f32 value)
{
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#endif
