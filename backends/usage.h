/* How much of a device's memory a context holds. */
#pragma once

#include <pthread.h>

#include "ktune/ktune.h"

typedef struct usage {
    pthread_mutex_t mutex;
    void *blocks; /* a search tree, by handle */
    uint64_t bytes, peak_bytes, allocations;
} usage;

ktune_status usage_add(usage *usage, const void *handle, size_t bytes);
void usage_remove(usage *usage, const void *handle);
void usage_free(usage *usage);
