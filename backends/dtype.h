/* Element types. */
#pragma once

#include "ktune/ktune.h"

enum { DTYPE_END = KTUNE_U64 + 1 };

typedef struct dtype_traits {
    const char *name;
    const char *c_name; /* f16 and bf16 are their bits in C */
    uint32_t size;
    uint32_t mantissa_bits; /* with the hidden one; 0 for an integer */
    bool is_signed;
} dtype_traits;

extern const dtype_traits dtypes[DTYPE_END];

/* 0 if there is no such type. */
ktune_dtype dtype_named(const char *name);

static inline bool dtype_is_float(ktune_dtype type)
{
    return dtypes[type].mantissa_bits > 0;
}

double dtype_load(ktune_dtype type, const void *array, size_t index);

/* Rounds to the nearest value, ties to even. An integer must be within the type's range. */
void dtype_store(ktune_dtype type, void *array, size_t index, double number);
void dtype_store_integer(ktune_dtype type, void *array, size_t index, int64_t number);
bool dtype_holds(ktune_dtype type, double number);
