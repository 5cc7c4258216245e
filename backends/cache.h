/* Compiled programs: on disk between processes, and loaded within one. */
#pragma once

#include <pthread.h>

#include "backends/backend.h"

/* Any number of threads may use one. Each compiles on its own, unless another has that program. */
typedef struct program_cache {
    context *context;
    pthread_mutex_t mutex;
    pthread_cond_t has_news;
    struct cached_program *places; /* a hash table */
    size_t count, capacity;
    size_t compiles; /* and loads from the disk, so far */
} program_cache;

/* Equal for two compiles that give the same program. */
uint64_t program_key(const target *target, const program_source *source);

void program_cache_init(program_cache *cache, context *context);
/* Unloads every program. No launch of one may be pending. */
void program_cache_clear(program_cache *cache);
/* The program stays loaded until the cache is cleared, and one that can't be built is not tried
 * again until then. With no `out_program`, does not wait for another thread that is compiling it.
 */
ktune_status program_cache_get(program_cache *cache, const program_source *source,
                               program **out_program);

/* A nickname is any hash that a caller can make more quickly than a source. NULL if it is unknown.
 */
program *program_cache_recall(program_cache *cache, uint64_t nickname);
void program_cache_name(program_cache *cache, uint64_t nickname, program *program);

/* Makes sure that the compiled program is on disk, without loading it. */
ktune_status program_precompile(context *context, const program_source *source);
