/* AMD's HIP runtime and its compiler, of ROCm 6. */
#pragma once

#include "backends/modules/compile.h"
#include "backends/modules/driver.h"

#define HIP_LOADER "libamdhip64.so.6"

/* hipDeviceProp_tR0600, of which only the architecture is read. */
typedef struct hip_properties {
    _Alignas(8) char before[1160];
    char architecture[256]; /* as gfx90a:sramecc+:xnack- */
    char after[56];
} hip_properties;

/* HIP has a current device where CUDA has a context. */
#define HIP_FUNCTIONS(X)                               \
    X(hipGetDevice, (int *device))                     \
    X(hipSetDevice, (int device))                      \
    X(hipStreamGetDevice, (void *stream, int *device)) \
    X(hipGetDevicePropertiesR0600, (hip_properties * properties, int device))

#define X(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
extern struct hip_driver {
    module_driver shared;
    rtc rtc;
    HIP_FUNCTIONS(X)
} hip;
#undef X

ktune_status hip_load_driver(void);

#define HIP(function, ...) module_status(&hip.shared, hip.function(__VA_ARGS__), #function)
