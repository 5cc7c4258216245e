#include "backends/support/arena.h"

#include <stdint.h>
#include <stdlib.h>

typedef struct arena_block {
    struct arena_block *next;
    max_align_t contents[];
} arena_block;

void *arena_take(arena *arena, size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->contents;
}

void arena_free(arena *arena)
{
    for (arena_block *block; (block = arena->blocks); free(block))
        arena->blocks = block->next;
}
