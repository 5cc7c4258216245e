/* The processor, for the calls that take no device. */
#pragma once

#include "kernels/common/cpu/isa.h"

isa widest_isa(void);

/* Threads that last for one call. A small call, or one that can start none, runs on the caller's.
 */
typedef struct helpers {
    struct pool *pool; /* or NULL */
    size_t threads;
} helpers;

helpers helpers_start(size_t elements);
void helpers_stop(helpers helpers);

/* Shares out the items up to `count`, in ranges that begin at multiples of `unit`. */
typedef void range_task(void *data, size_t first, size_t end);
void helpers_run(helpers helpers, range_task *task, void *data, size_t count, size_t unit);
