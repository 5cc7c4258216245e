/* The public API's objects, and what its files share. */
#pragma once

#include "backends/scratch.h"
#include "kernels/engine/call.h"
#include "runtime/record.h"
#include "runtime/selection.h"
#include "runtime/statistics.h"

enum { QUEUE_PLANS = 4096 };

struct ktune_device {
    blob bundle; /* or empty */
    context *context;
    program_cache programs;
    catalog catalog;
    statistics statistics;
    record *record; /* or NULL */
};

/* What a plan is made for, as the caller gave it, so that finding a plan again takes little. */
typedef struct request {
    const char *kernel; /* its name, which is compared by address */
    ktune_dtype dtype;
    bool by_name;      /* else it is built in, whatever the table defines */
    bool look_up_only; /* nothing is compiled */
    size_t size_count; /* at most the kernel's; the rest are 0 */
    /* In the kernel's order. Of a size with a default, 0 means that, and KTUNE_BROADCAST means 0.
     */
    int64_t sizes[MAX_SIZES];
    uint8_t alignments[MAX_ARGS];
    /* Sets the scalars that are no part of the plan's identity. May be NULL. */
    ktune_status (*adjust)(const void *desc, ktune_plan *plan);
    const void *desc;
} request;

/* Leaves the alignments, which whatever takes the request sets. */
static inline void request_init(request *request, const char *kernel, ktune_dtype dtype,
                                const int64_t *sizes, size_t count)
{
    request->kernel = kernel;
    request->dtype = dtype;
    request->by_name = request->look_up_only = false;
    request->size_count = count;
    request->adjust = NULL;
    /* A wider copy would wait for the stores that made them. */
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++)
        request->sizes[i] = sizes[i];
}

/* Work round a plan's own call, such as copies before it, or repeats of it. */
typedef struct sequence {
    /* Is called with the queue's mutex held. */
    ktune_status (*launch)(const struct sequence *sequence, ktune_queue *queue,
                           const ktune_buffer *buffers, ktune_buffer workspace);
    void (*destroy)(struct sequence *sequence);
    size_t workspace_bytes; /* before those of the call */
} sequence;

struct ktune_plan {
    ktune_device *device;
    request request;
    const catalog_kernel *kernel;
    shape shape;
    choice choice;
    call call;
    uint8_t demands[MAX_ARGS]; /* the alignment that each buffer must have; 0 for an empty one */
    size_t buffer_count;
    bool has_work;
    uint64_t given_scalars; /* a bit for each argument that a caller has set by name */
    char *config;
    sequence *sequence; /* NULL if the call is all */
};

struct ktune_queue {
    ktune_device *device;
    queue *queue;
    pthread_mutex_t mutex;
    scratch workspace, staging;
    ktune_graph *capture;                                 /* under way, or NULL */
    double transfer_us, up_us_per_byte, down_us_per_byte; /* 0 until measured */
    ktune_plan *plans[QUEUE_PLANS];                       /* by their request's hash */
};

#define REQUIRE(argument) \
    TRY((argument) ? KTUNE_OK : fail(KTUNE_INVALID, "%s: '%s' is NULL", __func__, #argument))

static inline ktune_status queue_unlock(ktune_queue *queue, ktune_status status)
{
    pthread_mutex_unlock(&queue->mutex);
    return status;
}

#define LOCKED(queue, work)                                \
    (context_is_orphaned((queue)->device->context)         \
         ? orphan_error((queue)->device->context->backend) \
         : (pthread_mutex_lock(&(queue)->mutex), queue_unlock(queue, work)))

/* Copies a caller's struct, which may be older or newer than ours, and is at least `least` bytes.
 */
ktune_status read_sized(const char *name, const void *theirs, size_t least, void *out_ours,
                        size_t our_size);
ktune_status write_sized(const char *name, void *theirs, const void *ours, size_t our_size);

/* In device.c. `kernels` ends in NULL. After KTUNE_BAD_TABLE the device is open, with no table. */
ktune_status device_create(const target *target, const ktune_native *native,
                           const ktune_options *options, table *table, const kernel *const *kernels,
                           ktune_device **out_device);

/* How every ktune_plan_* call begins. */
static inline ktune_status begin_plan(const ktune_device *device, const void *desc,
                                      ktune_plan **out_plan)
{
    REQUIRE(device);
    REQUIRE(desc);
    REQUIRE(out_plan);
    *out_plan = NULL;
    return KTUNE_OK;
}

/* read_sized for a descriptor, of which every release has had the members up to `last`. */
#define READ_DESC(type, last, theirs, own)              \
    (*(const size_t *)(theirs) == sizeof(type)          \
         ? (*(own) = *(const type *)(theirs), KTUNE_OK) \
         : read_sized(#type, theirs, offsetof(type, last) + sizeof(own)->last, own, sizeof(type)))

/* In plan.c. */
ktune_status device_find_kernel(const ktune_device *device, const char *name, ktune_dtype dtype,
                                const catalog_kernel **out_kernel);
ktune_status plan_create(ktune_device *device, const request *request, ktune_plan **out_plan);
/* The same for buffers of that alignment, or for 0 of 16 bytes. */
ktune_status request_plan(ktune_device *device, request *request, size_t alignment,
                          ktune_plan **out_plan);
ktune_status request_align(request *request, size_t alignment);
void request_set_shape(request *request, const kernel *kernel, const shape *shape);
ktune_status request_shape(const request *request, const kernel *kernel, shape *out_shape);
/* Gives a plan a copy of a struct that begins with a sequence and owns nothing. Failing that, it
 * destroys the plan. */
ktune_status plan_keep_sequence(ktune_plan **plan, const sequence *sequence, size_t bytes);

/* In dispatch.c. The first launches with the queue's own plan and workspace, and sets the request's
 * alignments. The others are for a caller that holds the queue's mutex. */
ktune_status request_dispatch(ktune_queue *queue, request *request, const ktune_buffer *buffers,
                              size_t buffer_count);
ktune_status queue_dispatch(ktune_queue *queue, request *request, const ktune_buffer *buffers,
                            size_t buffer_count);
ktune_status plan_launch(const ktune_plan *plan, queue *queue, const ktune_buffer *buffers,
                         ktune_buffer workspace);
ktune_status queue_find_plan(ktune_queue *queue, const request *request, ktune_plan **out_plan);
ktune_status queue_run_plan(ktune_queue *queue, ktune_plan *plan, const request *request,
                            const ktune_buffer *buffers);

/* In host.c. */
typedef struct host_work {
    /* Gives the request for one device, and how many pointers it takes. */
    ktune_status (*describe)(void *state, const ktune_device *device, request **out_request,
                             size_t *out_count);
    void *state;
    void *const *pointers;
    uint64_t overwritten; /* a bit for each output of which no element is read or left */
} host_work;

ktune_status host_dispatch(ktune_queue *const *queues, size_t queue_count, const host_work *work,
                           size_t *out_chosen);
