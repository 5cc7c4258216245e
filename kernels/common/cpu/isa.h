/* Instruction sets, and how a kernel reaches its loops for each.
 *
 * The build compiles a file cpu/NAME.simd.c of any kernel once for each instruction set of the
 * architecture and each real: the type that loops compute in, f32 or f64. The file includes
 * vector.h and defines a constant that is called SIMD_NAME(name), usually a struct of functions. */
#pragma once

#include "ktune/ktune.h"

enum {
    LINE_BYTES = 64, /* of the cache */
    INTO_L2 = 2,     /* for __builtin_prefetch */
    INTO_L1 = 3
};

/* isa.yaml gives these by number. */
typedef enum isa { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_NEON, ISA_COUNT } isa;

#if defined(__x86_64__)
#define BUILT_ISAS(X, ...)   \
    X(PORTABLE, __VA_ARGS__) \
    X(AVX2, __VA_ARGS__)     \
    X(AVX512, __VA_ARGS__)
#elif defined(__aarch64__)
#define BUILT_ISAS(X, ...)   \
    X(PORTABLE, __VA_ARGS__) \
    X(NEON, __VA_ARGS__)
#else
#define BUILT_ISAS(X, ...) X(PORTABLE, __VA_ARGS__)
#endif

#define SIMD_EXTERN(isa, type, name) extern const type name##_##isa##_32, name##_##isa##_64;
#define SIMD_ROW(isa, name) [ISA_##isa] = {&name##_##isa##_32, &name##_##isa##_64},

/* Defines the table name[isa][whether the real is f64] of those constants. Another architecture's
 * entries are NULL. */
#define SIMD_TABLE(type, name)          \
    BUILT_ISAS(SIMD_EXTERN, type, name) \
    static const type *const name[ISA_COUNT][2] = {BUILT_ISAS(SIMD_ROW, name)}

/* Of a float. Unlike a look-up in `dtypes`, this folds away where the type is a constant. */
static inline size_t size_of(ktune_dtype type)
{
    return type == KTUNE_F64 ? 8 : type == KTUNE_F32 ? 4 : 2;
}

static inline char *align_to_line(void *memory)
{
    return (char *)memory + -(uintptr_t)memory % LINE_BYTES;
}
