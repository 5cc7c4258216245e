/* Element types. */
#pragma once

#include "ktune/ktune.h"

enum { DTYPE_END = KTUNE_Q4U + 1 };

/* How a packed type's code gives its value, before any scale. */
typedef enum coding {
    CODING_NONE,     /* the type is not packed */
    CODING_INTEGER,  /* two's complement */
    CODING_UNSIGNED, /* and each block has an offset */
    CODING_FLOAT,    /* a sign, an exponent and a fraction */
    CODING_BINARY,   /* 0 and 1 are -1 and 1 */
    CODING_TERNARY   /* 0, 1 and 2 are -1, 0 and 1, and 3 is 0 too */
} coding;

/* A packed type is one row of these. The host's codec reads it, and the kernels' decoders get it as
 * defines; see tuner/manifest/types.c. To a backend, a buffer of such a type is one of bytes. */
typedef struct dtype_traits {
    const char *name;
    const char *c_name; /* f16 and bf16 are their bits in C */
    uint32_t size;
    uint32_t mantissa_bits; /* with the hidden one; 0 for an integer or a packed type */
    bool is_signed;
    /* The rest are 0 unless the type is packed. */
    coding coding;
    uint32_t width;         /* the bits of a code */
    uint32_t exponent_bits; /* of a float code */
    /* The values that quantizing gives. A float code beyond them is NaN; but if it is a power of
     * two, an infinity. */
    float least, greatest;
} dtype_traits;

extern const dtype_traits dtypes[DTYPE_END];

/* 0 if there is no such type. */
ktune_dtype dtype_named(const char *name);

static inline bool dtype_is_float(ktune_dtype type)
{
    return dtypes[type].mantissa_bits > 0;
}

static inline bool dtype_is_packed(ktune_dtype type)
{
    return dtypes[type].width > 0;
}

static inline bool dtype_has_offsets(ktune_dtype type)
{
    return dtypes[type].coding == CODING_UNSIGNED;
}

/* The value, before any scale, of the packed type's code in the lowest bits of `bits`. */
double dtype_decode(ktune_dtype type, uint32_t bits);

double dtype_load(ktune_dtype type, const void *array, size_t index);

/* Rounds to the nearest value, ties to even. An integer must be within the type's range. */
void dtype_store(ktune_dtype type, void *array, size_t index, double number);
void dtype_store_integer(ktune_dtype type, void *array, size_t index, int64_t number);
bool dtype_holds(ktune_dtype type, double number);
