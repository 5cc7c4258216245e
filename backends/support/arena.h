/* Memory that is freed all at once. */
#pragma once

#include <stddef.h>

typedef struct arena {
    struct arena_block *blocks;
} arena;

/* Zeroed. NULL if the host is out of memory. */
void *arena_take(arena *arena, size_t count, size_t item_size);
void arena_free(arena *arena);
