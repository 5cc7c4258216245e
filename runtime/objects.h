/* The public API's objects, and what its files share. */
#pragma once

#include "kernels/call.h"
#include "runtime/selection.h"

enum { QUEUE_PLANS = 256 };

struct ktune_device {
    context *context;
    program_cache programs;
    selection selection;
};

/* What a plan is made for. It has no padding, so that it can be hashed and compared as bytes. */
typedef struct problem_key {
    const kernel *kernel;
    shape shape; /* as asked for, without its defaults */
    uint8_t alignments[MAX_ARGS];
} problem_key;

struct ktune_plan {
    ktune_device *device;
    problem_key key;
    ktune_tier tier;
    call call;
    char *config;
};

struct ktune_queue {
    ktune_device *device;
    queue *queue;
    pthread_mutex_t mutex;
    ktune_buffer workspace;
    size_t workspace_bytes;
    ktune_plan *plans[QUEUE_PLANS]; /* by their key's hash */
};

#define REQUIRE(argument) \
    TRY((argument) ? KTUNE_OK : fail(KTUNE_INVALID, "%s: '%s' is NULL", __func__, #argument))

/* Copies a caller's struct, which may be older or newer than ours, and is at least `least` bytes.
 */
ktune_status read_sized(const char *name, const void *theirs, size_t least, void *out_ours,
                        size_t our_size);
ktune_status write_sized(const char *name, void *theirs, const void *ours, size_t our_size);

/* Opens one target with a table's entries for the kernels in the NULL-ended list. */
ktune_status device_create(const target *target, const ktune_options *options, const table *table,
                           const kernel *const *kernels, ktune_device **out_device);

ktune_status plan_create(ktune_device *device, const problem_key *key, ktune_plan **out_plan);

/* Sets the scalars that are no part of a plan's key. */
typedef void call_adjuster(const void *desc, call *call);

/* Launches with the queue's own plan and workspace. Sets the key's alignments. */
ktune_status queue_dispatch(ktune_queue *queue, problem_key *key, const ktune_buffer *buffers,
                            size_t buffer_count, call_adjuster *adjust, const void *desc);
