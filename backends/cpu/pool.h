/* The cpu backend's thread pool. */
#pragma once

#include "ktune/ktune.h"

typedef struct pool pool;

/* A pool in which `threads` threads work, the caller of pool_run among them. NULL if it can't be
 * made. */
pool *pool_create(size_t threads);
void pool_destroy(pool *pool);

/* A ktune_parallel_for over a pool. Several threads may call it at once. */
void pool_run(void *pool, void (*task)(void *data, size_t index), void *data, size_t count);
