/* A running 64-bit hash. Each piece is hashed apart, so "ab","c" differs from "a","bc". */
#pragma once

#include <stdint.h>
#include <string.h>
#include <xxhash.h>

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash + 1);
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_bytes(hash, "", 0);
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return hash_bytes(hash, &number, sizeof number);
}
