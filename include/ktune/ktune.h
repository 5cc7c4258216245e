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

#define KTUNE_VERSION "0.2.0"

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
    KTUNE_U64 = 12,
    /* Packed types, which quantize.h describes. */
    KTUNE_Q8F = 13,
    KTUNE_Q4F = 14,
    KTUNE_Q2F = 15,
    KTUNE_Q8S = 16,
    KTUNE_Q4S = 17,
    KTUNE_Q2S = 18,
    KTUNE_E4M3 = 19,
    KTUNE_E5M2 = 20,
    KTUNE_E2M1 = 21,
    KTUNE_BINARY = 22,
    KTUNE_TERNARY = 23,
    KTUNE_Q8U = 24,
    KTUNE_Q4U = 25
} ktune_dtype;

typedef struct ktune_device ktune_device;

/* Calls task(data, i) once for each i below count, in any order and on any threads, and returns
 * when all have returned. No task waits for a task that has not started. */
typedef void ktune_parallel_for(void *pool, void (*task)(void *data, size_t index), void *data,
                                size_t count);

typedef struct ktune_options {
    size_t size;
    /* "cuda", "opencl", "vulkan", "webgpu", "hip" or "cpu"; NULL takes the table's best. */
    const char *backend;
    const char *table_path; /* a selection table, or */
    const char *table_text; /* the text of one, as a generated header holds it */
    size_t threads;         /* for the cpu backend; 0 takes a thread for each allowed core */
    ktune_parallel_for *parallel_for; /* replaces the cpu backend's own thread pool */
    void *pool;                       /* parallel_for's first argument */
    /* A file for the shapes that are dispatched, as a profile for `ktune run`. NULL takes
     * $KTUNE_RECORD, if that is set. */
    const char *record_path;
    /* The library comes with tables for some devices, which it uses where yours has nothing from a
     * device that is as close. This leaves them out. */
    bool without_shipped_tables;
    /* A file from `ktune export --format bundle`, whose kernels then need no compiler. One that is
     * damaged, or of another version of ktune, is KTUNE_INVALID. */
    const char *bundle_path;
} ktune_options;

/* Opens "gpu0", "gpu1", ... or "cpu0". A NULL name takes the first GPU, else cpu0, and options
 * may be NULL. After KTUNE_BAD_TABLE the device is open too, and runs the default configs; after
 * any other failure *out_device is NULL. */
KTUNE_API ktune_status ktune_open(const char *name, const ktune_options *options,
                                  ktune_device **out_device);

/* A context or device of the caller's own. It must outlive the ktune_device. */
typedef struct ktune_native {
    size_t size;
    const char *backend;   /* "cuda", "opencl", "vulkan" or "webgpu" */
    void *context;         /* a CUcontext or a cl_context */
    void *device;          /* a cl_device_id, a VkDevice or a WGPUDevice */
    void *instance;        /* a VkInstance, made for Vulkan 1.2 or later */
    void *physical_device; /* a VkPhysicalDevice or a WGPUAdapter */
    /* Only for ktune_queue_create: a VkQueue that nothing else uses meanwhile, and its family. */
    void *queue;
    uint32_t queue_family;
    /* What the VkDevice has enabled, by the names in manifests, as "f64,i64". NULL is nothing. */
    const char *features;
} ktune_native;

/* As ktune_open; the options' backend is ignored. The caller's own cl_mem, VkBuffer or device
 * pointers are then valid buffers. */
KTUNE_API ktune_status ktune_open_native(const ktune_native *native, const ktune_options *options,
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
    size_t aged_entries;  /* usable ones of a built-in kernel that has changed since it was tuned */
} ktune_device_info;

KTUNE_API ktune_status ktune_device_describe(const ktune_device *device,
                                             ktune_device_info *out_info);

/* KTUNE_OK if the device can run that kernel in that type, else KTUNE_UNSUPPORTED. The kernel is a
 * built-in one, or one that the table defines. Here and below, a type of 0 is the kernel's first.
 */
KTUNE_API ktune_status ktune_supports(const ktune_device *device, const char *kernel,
                                      ktune_dtype dtype);

/* These compile and load programs now, on every core, so that no later call waits for a compiler.
 * The first takes whatever the table lists for that kernel at its tuned shapes, and what 1024 for
 * every size gets. */
KTUNE_API ktune_status ktune_prepare(ktune_device *device, const char *kernel, ktune_dtype dtype);
/* Takes all that any shape in the range needs, as for "m=1..4096 n=4096 k=256..1024:256 trans_b=1".
 * `alignment` is every buffer's, in bytes; 0 means 16. */
KTUNE_API ktune_status ktune_prepare_range(ktune_device *device, const char *kernel,
                                           ktune_dtype dtype, const char *sizes, size_t alignment);
/* Takes all that the calls in a recorded profile need, with buffers that are aligned to 16 bytes.
 */
KTUNE_API ktune_status ktune_prepare_profile(ktune_device *device, const char *path);

/* ---- Queues ---- */

/* Work on a queue runs in order, and apart from the host. It starts no later than the next flush
 * or wait. */
typedef struct ktune_queue ktune_queue;

KTUNE_API ktune_status ktune_queue_create(ktune_device *device, ktune_queue **out_queue);

/* Puts work on the caller's own CUstream (NULL is the default stream), in-order cl_command_queue,
 * or VkCommandBuffer that is recording. The caller submits a command buffer, so there the queue
 * can't wait, write or read; it must not be destroyed or wrapped anew before that work has
 * finished. */
KTUNE_API ktune_status ktune_queue_wrap(ktune_device *device, void *native,
                                        ktune_queue **out_queue);

/* Once a wrapped queue's work has finished, moves it to another native queue, or to a new recording
 * of the same command buffer. It keeps its plans and its memory, so a CUDA graph that was captured
 * on it stays valid. */
KTUNE_API ktune_status ktune_queue_rewrap(ktune_queue *queue, void *native);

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

/* ---- Tensors ---- */

#define KTUNE_MAX_RANK 8

/* The element [i, j, ...] lies i * strides[0] + j * strides[1] + ... elements into the buffer.
 * No call keeps the two pointers. */
typedef struct ktune_tensor {
    ktune_buffer buffer;
    size_t rank;
    const int64_t *sizes;
    const int64_t *strides; /* each 0 or more; NULL means row-major with no gaps */
} ktune_tensor;

/* ---- Epilogues ---- */

/* GEMM, GEMV, qgemm and conv2d end with result = activation(sum + bias + residual), which is
 * rounded once. A residual has the result's type and layout. It may be the result itself, but must
 * not overlap it otherwise. */
typedef enum ktune_activation {
    KTUNE_ACTIVATION_NONE = 0,
    KTUNE_ACTIVATION_RELU = 1, /* max(x, 0) */
    KTUNE_ACTIVATION_GELU = 2, /* x (1 + erf(x / sqrt 2)) / 2, and not the approximation by tanh */
    KTUNE_ACTIVATION_SILU = 3  /* x / (1 + exp(-x)) */
} ktune_activation;

/* How ktune_prepare_weights has laid dense weights out. Only a processor uses the last two. */
typedef enum ktune_weight_layout {
    KTUNE_WEIGHTS_PLAIN = 0,
    KTUNE_WEIGHTS_PANELS = 1,  /* the same numbers, in the order in which the kernels read them */
    KTUNE_WEIGHTS_WINOGRAD = 2 /* 3 x 3 filters after Winograd's transform F(2 x 2, 3 x 3) */
} ktune_weight_layout;

/* ---- Plans ---- */

/* A selected and compiled kernel for one shape. Any of its device's queues can launch it. */
typedef struct ktune_plan ktune_plan;

typedef enum ktune_tier {
    KTUNE_TIER_EXACT = 1,        /* the table has this very shape, for this model and backend */
    KTUNE_TIER_RULE = 2,         /* the rule that was learned from its other shapes */
    KTUNE_TIER_ARCHITECTURE = 3, /* the rule of the same architecture, or of another backend */
    KTUNE_TIER_VENDOR = 4,       /* the rule of another device of the same vendor */
    KTUNE_TIER_ANYWHERE = 5,     /* the least worst-case loss over all tuned devices */
    KTUNE_TIER_DEFAULT = 6       /* the table has nothing legal from near this shape */
} ktune_tier;

/* The strings live as long as the plan. */
typedef struct ktune_plan_info {
    size_t size;
    const char *variant;
    const char *config; /* NAME=VALUE pairs */
    ktune_tier tier;
    const char *tuned_on; /* the model whose entry or rule chose it, or NULL */
    double expected_us;   /* on that model; 0 if unknown */
} ktune_plan_info;

KTUNE_API ktune_status ktune_plan_describe(const ktune_plan *plan, ktune_plan_info *out_info);
/* Writes what `ktune explain` prints: the config, its tier, and why others were refused. Text that
 * does not fit is cut. */
KTUNE_API ktune_status ktune_plan_explain(const ktune_plan *plan, char *out_text, size_t capacity);
KTUNE_API size_t ktune_plan_workspace_size(const ktune_plan *plan);

/* Queues the plan on its kernel's buffers, in the order of the one-call form. The workspace holds
 * ktune_plan_workspace_size bytes, aligned to 16; where that size is 0 it is not used. */
KTUNE_API ktune_status ktune_launch(const ktune_plan *plan, ktune_queue *queue,
                                    const ktune_buffer *buffers, ktune_buffer workspace);
KTUNE_API void ktune_plan_destroy(ktune_plan *plan);

/* ---- Any kernel, by name ---- */

typedef struct ktune_size {
    const char *name;
    int64_t value;
} ktune_size;

typedef struct ktune_scalar {
    const char *name;
    const void *value; /* of the type that the manifest gives it */
} ktune_scalar;

/* A table holds the sources of the users' kernels that were tuned into it. */
typedef struct ktune_kernel_desc {
    size_t size;
    const char *name;
    ktune_dtype dtype;
    const ktune_size *sizes; /* those with a default may be left out */
    size_t size_count;
    const ktune_scalar *scalars; /* those that are left out have the manifest's value */
    size_t scalar_count;
    size_t alignment;  /* for a plan: the bytes that every buffer will be aligned to; 0 means 16 */
    bool look_up_only; /* for a plan: nothing is compiled, so it can only be described */
} ktune_kernel_desc;

KTUNE_API ktune_status ktune_plan_kernel(ktune_device *device, const ktune_kernel_desc *desc,
                                         ktune_plan **out_plan);

typedef struct ktune_arg_info {
    const char *name; /* lives as long as the device */
    ktune_dtype dtype;
    bool is_buffer, is_written;
    size_t bytes; /* at the descriptor's sizes */
} ktune_arg_info;

#define KTUNE_MAX_ARGS 48

/* The kernel's buffers and scalars in the manifest's order, so that a binding can check what it is
 * given. The descriptor's scalars are not used, and nothing is compiled. */
KTUNE_API ktune_status ktune_describe_args(ktune_queue *queue, const ktune_kernel_desc *desc,
                                           ktune_arg_info out_args[KTUNE_MAX_ARGS],
                                           size_t *out_count);

/* The one-call form. `buffers` has one for each of the manifest's, in order. A residual that
 * the shape lacks may be left out. */
KTUNE_API ktune_status ktune_run(ktune_queue *queue, const ktune_kernel_desc *desc,
                                 const ktune_buffer *buffers);

/* The same on host memory, and done when it returns. It goes to the queue whose device is expected
 * to finish first, transfers included; one of which the table tells nothing is the last resort.
 * out_chosen, which may be NULL, receives that queue's index. */
KTUNE_API ktune_status ktune_run_on_host(ktune_queue *const *queues, size_t queue_count,
                                         const ktune_kernel_desc *desc, void *const *pointers,
                                         size_t *out_chosen);

#ifdef __cplusplus
}
#endif

#include "ktune/attention.h"
#include "ktune/batchnorm.h"
#include "ktune/bitnet.h"
#include "ktune/conv.h"
#include "ktune/elementwise.h"
#include "ktune/graph.h"
#include "ktune/import.h"
#include "ktune/indices.h"
#include "ktune/matmul.h"
#include "ktune/norm.h"
#include "ktune/pool.h"
#include "ktune/qgemm.h"
#include "ktune/quantize.h"
#include "ktune/reduce.h"
#include "ktune/statistics.h"

#endif
