/* Compiled programs: on disk between processes, and loaded within one. */
#pragma once

#include <pthread.h>

#include "backends/backend.h"

typedef struct loaded_program {
    uint64_t key;
    program *program;
} loaded_program;

typedef struct program_cache {
    context *context;
    pthread_mutex_t mutex;
    loaded_program *loaded;
    size_t count;
} program_cache;

/* Equal for two compiles that give the same program. */
uint64_t program_key(const target *target, const program_source *source);

void program_cache_init(program_cache *cache, context *context);

/* Unloads every program. No launch of one may be pending. */
void program_cache_clear(program_cache *cache);

/* The program stays loaded until the cache is cleared. */
ktune_status program_cache_get(program_cache *cache, const program_source *source,
                               program **out_program);

/* Makes sure that the compiled program is on disk, without loading it. */
ktune_status program_precompile(context *context, const program_source *source);
