/* Small integer helpers. */
#pragma once

#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t count, uint64_t unit)
{
    return (count + unit - 1) / unit;
}

static inline uint64_t round_up(uint64_t count, uint64_t unit)
{
    return divide_up(count, unit) * unit;
}

/* For sorting and searching structs by a first member of 64 unsigned bits. */
static inline int by_first_u64(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}
