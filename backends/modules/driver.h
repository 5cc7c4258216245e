/* CUDA's driver API, and HIP's, which mirrors it. The parts that ktune uses are declared here, so
 * that the build needs no toolkit, and go by CUDA's names. Handles are opaque pointers; a device
 * address is 64 bits, and so a pointer too. */
#pragma once

#include "backends/backend.h"

_Static_assert(sizeof(void *) == 8, "device addresses are passed as pointers");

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

/* Each is CUDA's name, the ending of its symbol, HIP's name, and the parameters. */
#define SHARED_FUNCTIONS(X)                                                                      \
    X(cuInit, "", hipInit, (unsigned flags))                                                     \
    X(cuGetErrorName, "", hipDrvGetErrorName, (int result, const char **name))                   \
    X(cuDriverGetVersion, "", hipDriverGetVersion, (int *version))                               \
    X(cuDeviceGetCount, "", hipGetDeviceCount, (int *count))                                     \
    X(cuDeviceGet, "", hipDeviceGet, (int *device, int ordinal))                                 \
    X(cuDeviceGetName, "", hipDeviceGetName, (char *name, int capacity, int device))             \
    X(cuDeviceGetUuid, "_v2", hipDeviceGetUuid, (uint8_t * uuid, int device))                    \
    X(cuDeviceGetAttribute, "", hipDeviceGetAttribute, (int *value, int attribute, int device))  \
    X(cuDeviceTotalMem, "_v2", hipDeviceTotalMem, (size_t * bytes, int device))                  \
    X(cuStreamIsCapturing, "", hipStreamIsCapturing, (void *stream, int *status))                \
    X(cuThreadExchangeStreamCaptureMode, "", hipThreadExchangeStreamCaptureMode, (int *mode))    \
    X(cuStreamCreate, "", hipStreamCreateWithFlags, (void **stream, unsigned flags))             \
    X(cuStreamDestroy, "_v2", hipStreamDestroy, (void *stream))                                  \
    X(cuStreamSynchronize, "", hipStreamSynchronize, (void *stream))                             \
    X(cuEventCreate, "", hipEventCreateWithFlags, (void **event, unsigned flags))                \
    X(cuEventDestroy, "_v2", hipEventDestroy, (void *event))                                     \
    X(cuEventRecord, "", hipEventRecord, (void *event, void *stream))                            \
    X(cuEventElapsedTime, "", hipEventElapsedTime, (float *ms, void *start, void *stop))         \
    X(cuMemAlloc, "_v2", hipMalloc, (void **address, size_t bytes))                              \
    X(cuMemFree, "_v2", hipFree, (void *address))                                                \
    X(cuMemcpyHtoDAsync, "_v2", hipMemcpyHtoDAsync,                                              \
      (void *to, const void *from, size_t bytes, void *stream))                                  \
    X(cuMemcpyDtoHAsync, "_v2", hipMemcpyDtoHAsync,                                              \
      (void *to, void *from, size_t bytes, void *stream))                                        \
    X(cuMemcpyDtoDAsync, "_v2", hipMemcpyDtoDAsync,                                              \
      (void *to, void *from, size_t bytes, void *stream))                                        \
    X(cuModuleLoadData, "", hipModuleLoadData, (void **module, const void *image))               \
    X(cuModuleUnload, "", hipModuleUnload, (void *module))                                       \
    X(cuModuleGetFunction, "", hipModuleGetFunction,                                             \
      (void **function, void *module, const char *name))                                         \
    X(cuModuleGetGlobal, "_v2", hipModuleGetGlobal,                                              \
      (void **address, size_t *bytes, void *module, const char *name))                           \
    X(cuFuncGetAttribute, "", hipFuncGetAttribute, (int *value, int attribute, void *function))  \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "",                                           \
      hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,                                        \
      (int *groups, void *function, int threads, size_t shared))                                 \
    X(cuLaunchKernel, "", hipModuleLaunchKernel,                                                 \
      (void *function, unsigned groups_x, unsigned groups_y, unsigned groups_z, unsigned size_x, \
       unsigned size_y, unsigned size_z, unsigned shared, void *stream, void **args,             \
       void **extra))

/* These may be NULL under an old driver. */
#define GRAPH_FUNCTIONS(X)                                                          \
    X(cuStreamBeginCapture, "_v2", hipStreamBeginCapture, (void *stream, int mode)) \
    X(cuStreamEndCapture, "", hipStreamEndCapture, (void *stream, void **graph))    \
    X(cuGraphInstantiateWithFlags, "", hipGraphInstantiateWithFlags,                \
      (void **executable, void *graph, unsigned long long flags))                   \
    X(cuGraphLaunch, "", hipGraphLaunch, (void *executable, void *stream))          \
    X(cuGraphDestroy, "", hipGraphDestroy, (void *graph))                           \
    X(cuGraphExecDestroy, "", hipGraphExecDestroy, (void *executable))

/* These are NULL under HIP. */
#define CUDA_FUNCTIONS(X)                                           \
    X(cuDevicePrimaryCtxRetain, "", , (void **context, int device)) \
    X(cuDevicePrimaryCtxRelease, "_v2", , (int device))             \
    X(cuCtxPushCurrent, "_v2", , (void *context))                   \
    X(cuCtxPopCurrent, "_v2", , (void **context))                   \
    X(cuCtxGetDevice, "", , (int *device))                          \
    X(cuStreamGetCtx, "", , (void *stream, void **context))         \
    X(cuFuncSetAttribute, "", , (void *function, int attribute, int value))

/* And these also before CUDA 12. */
#define CUDA_RECENT_FUNCTIONS(X)                                                              \
    X(cuFuncGetParamInfo, "", , (void *function, size_t index, size_t *offset, size_t *size)) \
    X(cuTensorMapEncodeTiled, "", ,                                                           \
      (void *map, int type, uint32_t rank, void *address, const uint64_t *dims,               \
       const uint64_t *strides, const uint32_t *box, const uint32_t *steps, int interleave,   \
       int swizzle, int promotion, int fill))                                                 \
    X(cuTensorMapEncodeIm2col, "", ,                                                          \
      (void *map, int type, uint32_t rank, void *address, const uint64_t *dims,               \
       const uint64_t *strides, const int *first, const int *last, uint32_t channels,         \
       uint32_t pixels, const uint32_t *steps, int interleave, int swizzle, int promotion,    \
       int fill))                                                                             \
    X(cuLaunchKernelEx, "", ,                                                                 \
      (const cuda_launch_config *config, void *function, void **args, void **extra))

enum { STREAM_NON_BLOCKING = 1, CAPTURE_RELAXED = 2 };

typedef struct module_context module_context;

/* The numbers by which a driver is asked about a device. */
typedef struct device_attributes {
    int limits[LIMIT_COUNT]; /* 0 for those that it does not tell */
    int pci_domain, pci_bus, pci_device, threads_per_unit;
} device_attributes;

#define X(name, suffix, hip, parameters) \
    int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
typedef struct module_driver {
    bool is_hip;
    device_attributes attributes;
    /* Makes the context the thread's current one, and then the one that it had. */
    ktune_status (*push)(module_context *context);
    void (*pop)(void);
    SHARED_FUNCTIONS(X)
    GRAPH_FUNCTIONS(X)
    CUDA_FUNCTIONS(X)
    CUDA_RECENT_FUNCTIONS(X)
} module_driver;
#undef X

struct module_context {
    context base;
    const module_driver *driver;
    int device;
    /* CUDA's primary context, or the caller's. It is made at its first use, since compiling needs
     * none. */
    _Atomic(void *) primary;
};

static inline const module_driver *driver_of(const context *context)
{
    return ((const module_context *)context)->driver;
}

ktune_status module_status(const module_driver *driver, int result, const char *function);

/* 0 for an attribute that the driver doesn't know. */
uint32_t module_attribute(const module_driver *driver, int device, int which);
/* Sets the target's UUID and PCI address. */
ktune_status module_locate(const module_driver *driver, int device, target *target);
/* And its name, its limits and the features that every card has. */
ktune_status module_describe(const module_driver *driver, int ordinal, target *target);
ktune_status module_enumerate(const module_driver *driver,
                              ktune_status (*describe)(int ordinal, target *target),
                              target_list *targets);

/* The calling thread keeps the current context that it had. In between it may allocate and load
 * modules even while a graph is captured, which is safe since no stream orders those. */
ktune_status module_enter(context *context);
ktune_status module_leave(int result, const char *function);

#define CALL(driver, function, ...) \
    module_status(driver, (driver)->function(__VA_ARGS__), #function)
#define CALL_IN(context, function, ...)                                       \
    (module_enter(context) == KTUNE_OK                                        \
         ? module_leave(driver_of(context)->function(__VA_ARGS__), #function) \
         : KTUNE_DRIVER_ERROR)
