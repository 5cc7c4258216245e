/* Element types. */
#pragma once

#include "ktune/ktune.h"

enum { DTYPE_END = KTUNE_TERNARY + 1 };

/* A buffer of a packed type is one of bytes, and so is all but the name and the width here. */
typedef struct dtype_traits {
    const char *name;
    const char *c_name; /* f16 and bf16 are their bits in C */
    uint32_t size;
    uint32_t mantissa_bits; /* with the hidden one; 0 for an integer */
    bool is_signed;
    uint32_t width; /* the bits of a packed type's code; else 0 */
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

/* The value, before any scale, of the packed type's code in the lowest bits of `bits`. */
double dtype_decode(ktune_dtype type, uint32_t bits);

double dtype_load(ktune_dtype type, const void *array, size_t index);

/* Rounds to the nearest value, ties to even. An integer must be within the type's range. */
void dtype_store(ktune_dtype type, void *array, size_t index, double number);
void dtype_store_integer(ktune_dtype type, void *array, size_t index, int64_t number);
bool dtype_holds(ktune_dtype type, double number);
