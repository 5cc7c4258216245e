/* The parts of the CUDA driver API that ktune uses, declared here so that the build needs no
 * toolkit. Handles are opaque pointers; a device address is 64 bits, and so a pointer too. */
#pragma once

#include "backends/backend.h"

_Static_assert(sizeof(void *) == 8, "device addresses are passed as pointers");

#define CUDA_LOADER "libcuda.so.1"

/* CUlaunchAttribute and CUlaunchConfig. */
typedef struct cuda_launch_attribute {
    int id;
    _Alignas(8) int value[16];
} cuda_launch_attribute;

typedef struct cuda_launch_config {
    unsigned groups[3], workgroup[3], shared;
    void *stream;
    const cuda_launch_attribute *attributes;
    unsigned attribute_count;
} cuda_launch_config;

#define CUDA_FUNCTIONS(X)                                                                        \
    X(cuInit, "", (unsigned flags))                                                              \
    X(cuGetErrorName, "", (int result, const char **name))                                       \
    X(cuDriverGetVersion, "", (int *version))                                                    \
    X(cuDeviceGetCount, "", (int *count))                                                        \
    X(cuDeviceGet, "", (int *device, int ordinal))                                               \
    X(cuDeviceGetName, "", (char *name, int capacity, int device))                               \
    X(cuDeviceGetUuid, "_v2", (uint8_t * uuid, int device))                                      \
    X(cuDeviceGetAttribute, "", (int *value, int attribute, int device))                         \
    X(cuDeviceTotalMem, "_v2", (size_t * bytes, int device))                                     \
    X(cuDevicePrimaryCtxRetain, "", (void **context, int device))                                \
    X(cuDevicePrimaryCtxRelease, "_v2", (int device))                                            \
    X(cuCtxPushCurrent, "_v2", (void *context))                                                  \
    X(cuCtxPopCurrent, "_v2", (void **context))                                                  \
    X(cuCtxGetDevice, "", (int *device))                                                         \
    X(cuStreamGetCtx, "", (void *stream, void **context))                                        \
    X(cuStreamIsCapturing, "", (void *stream, int *status))                                      \
    X(cuThreadExchangeStreamCaptureMode, "", (int *mode))                                        \
    X(cuStreamCreate, "", (void **stream, unsigned flags))                                       \
    X(cuStreamDestroy, "_v2", (void *stream))                                                    \
    X(cuStreamSynchronize, "", (void *stream))                                                   \
    X(cuEventCreate, "", (void **event, unsigned flags))                                         \
    X(cuEventDestroy, "_v2", (void *event))                                                      \
    X(cuEventRecord, "", (void *event, void *stream))                                            \
    X(cuEventElapsedTime, "", (float *ms, void *start, void *stop))                              \
    X(cuMemAlloc, "_v2", (void **address, size_t bytes))                                         \
    X(cuMemFree, "_v2", (void *address))                                                         \
    X(cuMemcpyHtoDAsync, "_v2", (void *to, const void *from, size_t bytes, void *stream))        \
    X(cuMemcpyDtoHAsync, "_v2", (void *to, void *from, size_t bytes, void *stream))              \
    X(cuMemcpyDtoDAsync, "_v2", (void *to, void *from, size_t bytes, void *stream))              \
    X(cuModuleLoadData, "", (void **module, const void *image))                                  \
    X(cuModuleUnload, "", (void *module))                                                        \
    X(cuModuleGetFunction, "", (void **function, void *module, const char *name))                \
    X(cuModuleGetGlobal, "_v2", (void **address, size_t *bytes, void *module, const char *name)) \
    X(cuFuncGetAttribute, "", (int *value, int attribute, void *function))                       \
    X(cuFuncSetAttribute, "", (void *function, int attribute, int value))                        \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "",                                           \
      (int *groups, void *function, int threads, size_t shared))                                 \
    X(cuLaunchKernel, "",                                                                        \
      (void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned size_x, \
       unsigned size_y, unsigned size_z, unsigned shared, void *stream, void **args,             \
       void **extra))

/* These serve from CUDA 12 on, and may be NULL under an older driver. */
#define CUDA_RECENT_FUNCTIONS(X)                                                                   \
    X(cuFuncGetParamInfo, "", (void *function, size_t index, size_t *offset, size_t *size))        \
    X(cuTensorMapEncodeTiled, "",                                                                  \
      (void *map, int type, uint32_t rank, void *address, const uint64_t *dims,                    \
       const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,        \
       int swizzle, int promotion, int fill))                                                      \
    X(cuTensorMapEncodeIm2col, "",                                                                 \
      (void *map, int type, uint32_t rank, void *address, const uint64_t *dims,                    \
       const uint64_t *strides, const int *first, const int *last, uint32_t channels,              \
       uint32_t pixels, const uint32_t *steps, int interleave, int swizzle, int promotion,         \
       int fill))                                                                                  \
    X(cuStreamBeginCapture, "_v2", (void *stream, int mode))                                       \
    X(cuStreamEndCapture, "", (void *stream, void **graph))                                        \
    X(cuGraphInstantiateWithFlags, "", (void **executable, void *graph, unsigned long long flags)) \
    X(cuGraphLaunch, "", (void *executable, void *stream))                                         \
    X(cuGraphDestroy, "", (void *graph))                                                           \
    X(cuGraphExecDestroy, "", (void *executable))                                                  \
    X(cuLaunchKernelEx, "",                                                                        \
      (const cuda_launch_config *config, void *function, void **args, void **extra))

#define X(name, suffix, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
extern struct cuda_driver {
    CUDA_FUNCTIONS(X)
    CUDA_RECENT_FUNCTIONS(X)
} cuda;
#undef X

typedef struct cuda_context {
    context base;
    int device;
    _Atomic(void *)
        primary; /* or the caller's; made at its first use, since compiling needs none */
} cuda_context;

typedef struct cuda_queue {
    queue base;
    void *stream, *start, *stop;
    void *graph, *executable; /* of a recording that has ended */
    bool is_capturing;
} cuda_queue;

/* KTUNE_NOT_FOUND if there is none; any other failure is the driver's own. */
ktune_status cuda_load_driver(void);
/* 0 for an attribute that the driver doesn't know. */
uint32_t cuda_attribute(int device, int which);
/* Sets the target's UUID and PCI address. */
ktune_status cuda_locate(int device, target *target);
/* Whether the driver shows the card that another API calls this target. */
bool cuda_lists(const target *target);
/* The newest CUDA whose programs the driver runs, as 12040 for 12.4; 0 if there is no driver. */
int cuda_driver_version(void);

ktune_status cuda_status(int result, const char *function);

/* The calling thread keeps the current context that it had. In between it may allocate and load
 * modules even while a graph is captured, which is safe since no stream orders those. */
ktune_status cuda_enter(context *context);
ktune_status cuda_leave(int result, const char *function);

#define CUDA(function, ...) cuda_status(cuda.function(__VA_ARGS__), #function)
#define CUDA_IN(context, function, ...)                                                  \
    (cuda_enter(context) == KTUNE_OK ? cuda_leave(cuda.function(__VA_ARGS__), #function) \
                                     : KTUNE_DRIVER_ERROR)
