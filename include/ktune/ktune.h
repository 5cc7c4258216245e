/* libktune: runs the fastest tuned kernel for a device and a problem shape.
 *
 * Structs that start with `size` can grow: set it to the struct's sizeof, and leave the fields
 * that you do not use zero. Every function may be called from any thread. The library never
 * tunes, prints or exits. */
#ifndef KTUNE_KTUNE_H
#define KTUNE_KTUNE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KTUNE_VERSION "0.1.0"

#if defined(__GNUC__)
#define KTUNE_API __attribute__((visibility("default")))
#else
#define KTUNE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef enum ktune_status {
    KTUNE_OK = 0,
    KTUNE_INVALID = 1,        /* an argument breaks a rule */
    KTUNE_NOT_FOUND = 2,      /* no such device, backend or driver */
    KTUNE_UNSUPPORTED = 3,    /* no variant has that type on this backend */
    KTUNE_OVER_LIMIT = 4,     /* the problem exceeds a limit of the device */
    KTUNE_OUT_OF_MEMORY = 5,  /* on the host or on the device */
    KTUNE_BAD_TABLE = 6,      /* the selection table is missing, damaged or too new */
    KTUNE_COMPILE_FAILED = 7, /* the message holds the compiler's log */
    KTUNE_DRIVER_ERROR = 8,   /* the driver refused a call */
    KTUNE_DEVICE_LOST = 9,    /* a kernel faulted; close the device */
    KTUNE_IO_ERROR = 10
} ktune_status;

/* The message of this thread's latest failure. The next failure overwrites it. */
KTUNE_API const char *ktune_last_error(void);

/* The version of the library that is loaded, in the form of KTUNE_VERSION. */
KTUNE_API const char *ktune_version(void);

/* ---- Devices ---- */

typedef enum ktune_dtype {
    KTUNE_F32 = 1,
    KTUNE_F64 = 2,
    KTUNE_F16 = 3,
    KTUNE_BF16 = 4,
    KTUNE_I8 = 5,
    KTUNE_U8 = 6,
    KTUNE_I16 = 7,
    KTUNE_U16 = 8,
    KTUNE_I32 = 9,
    KTUNE_U32 = 10,
    KTUNE_I64 = 11,
    KTUNE_U64 = 12
} ktune_dtype;

typedef struct ktune_device ktune_device;

/* Calls task(data, i) once for each i below count, in any order and on any threads, and returns
 * when all have returned. No task waits for a task that has not started. */
typedef void ktune_parallel_for(void *pool, void (*task)(void *data, size_t index), void *data,
                                size_t count);

typedef struct ktune_options {
    size_t size;
    const char *backend;    /* "cuda", "opencl", "vulkan" or "cpu"; NULL takes the table's best */
    const char *table_path; /* a selection table, or */
    const char *table_text; /* the text of one, as a generated header holds it */
    size_t threads;         /* for the cpu backend; 0 takes a thread for each allowed core */
    ktune_parallel_for *parallel_for; /* replaces the cpu backend's own thread pool */
    void *pool;                       /* parallel_for's first argument */
} ktune_options;

/* Opens "gpu0", "gpu1", ... or "cpu0". A NULL name takes the first GPU, else cpu0, and options
 * may be NULL. After KTUNE_BAD_TABLE the device is open too, and runs the default configs; after
 * any other failure *out_device is NULL. */
KTUNE_API ktune_status ktune_open(const char *name, const ktune_options *options,
                                  ktune_device **out_device);

/* Destroy the device's queues, plans and buffers first. NULL is allowed, as in every destroy. */
KTUNE_API void ktune_close(ktune_device *device);

/* The strings live as long as the device. */
typedef struct ktune_device_info {
    size_t size;
    const char *name;
    const char *model;
    const char *backend;
    const char *driver;
    size_t table_entries; /* the table's entries for this model and backend that are usable */
    size_t stale_entries; /* and those ignored, because their variant has changed or is unknown */
    bool driver_changed;  /* the entries were tuned under another driver, and are still used */
} ktune_device_info;

KTUNE_API ktune_status ktune_device_describe(const ktune_device *device,
                                             ktune_device_info *out_info);

/* KTUNE_OK if the device can run that built-in kernel in that type, else KTUNE_UNSUPPORTED. */
KTUNE_API ktune_status ktune_supports(const ktune_device *device, const char *kernel,
                                      ktune_dtype dtype);

/* ---- Queues ---- */

/* Work on a queue runs in order, and apart from the host. It starts no later than the next flush
 * or wait. */
typedef struct ktune_queue ktune_queue;

KTUNE_API ktune_status ktune_queue_create(ktune_device *device, ktune_queue **out_queue);
KTUNE_API ktune_status ktune_queue_flush(ktune_queue *queue);
KTUNE_API ktune_status ktune_queue_wait(ktune_queue *queue);
KTUNE_API void ktune_queue_destroy(ktune_queue *queue); /* waits first */

/* ---- Buffers ---- */

/* The handle is the backend's own: a CUdeviceptr, a cl_mem, a VkBuffer or a host pointer. The
 * offset is in bytes, and is a multiple of the element's size. */
typedef struct ktune_buffer {
    void *handle;
    size_t offset;
} ktune_buffer;

KTUNE_API ktune_status ktune_buffer_create(ktune_device *device, size_t bytes,
                                           ktune_buffer *out_buffer);
/* Wait for the work that uses the buffer first. */
KTUNE_API void ktune_buffer_destroy(ktune_device *device, ktune_buffer buffer);

/* Write and read follow the queue's earlier work, and return when they are done. */
KTUNE_API ktune_status ktune_buffer_write(ktune_queue *queue, ktune_buffer to, const void *from,
                                          size_t bytes);
KTUNE_API ktune_status ktune_buffer_read(ktune_queue *queue, void *to, ktune_buffer from,
                                         size_t bytes);
/* Queues a copy between ranges that do not overlap. */
KTUNE_API ktune_status ktune_buffer_copy(ktune_queue *queue, ktune_buffer to, ktune_buffer from,
                                         size_t bytes);

/* ---- Plans ---- */

/* A selected and compiled kernel for one shape. Any of its device's queues can launch it. */
typedef struct ktune_plan ktune_plan;

typedef enum ktune_tier {
    KTUNE_TIER_EXACT = 1,   /* the table has this very shape */
    KTUNE_TIER_NEAREST = 2, /* the entry of the nearest tuned shape that is legal here */
    KTUNE_TIER_DEFAULT = 3  /* no entry applies */
} ktune_tier;

/* The strings live as long as the plan. */
typedef struct ktune_plan_info {
    size_t size;
    const char *variant;
    const char *config; /* NAME=VALUE pairs */
    ktune_tier tier;
} ktune_plan_info;

KTUNE_API ktune_status ktune_plan_describe(const ktune_plan *plan, ktune_plan_info *out_info);
KTUNE_API size_t ktune_plan_workspace_size(const ktune_plan *plan);

/* Queues the plan on its kernel's buffers, in the order of the one-call form. The workspace holds
 * ktune_plan_workspace_size bytes, aligned to 16; where that size is 0 it is not used. */
KTUNE_API ktune_status ktune_launch(const ktune_plan *plan, ktune_queue *queue,
                                    const ktune_buffer *buffers, ktune_buffer workspace);
KTUNE_API void ktune_plan_destroy(ktune_plan *plan);

#ifdef __cplusplus
}
#endif

#include "ktune/matmul.h"

#endif
