/* The functions that a stand-in for a driver lacks exist too, and fail. */
#include "backends/cuda/driver.h"
#include "backends/opencl/driver.h"

#define ABSENT(name, symbol)                                                              \
    __attribute__((weak, visibility("default"))) int absent_##name(void) __asm__(symbol); \
    int absent_##name(void)                                                               \
    {                                                                                     \
        return -1;                                                                        \
    }
#define OF_CUDA(name, suffix, hip, parameters) ABSENT(name, #name suffix)
#define OF_OPENCL(name) ABSENT(name, #name)

SHARED_FUNCTIONS(OF_CUDA)
CUDA_FUNCTIONS(OF_CUDA)
OPENCL_FUNCTIONS(OF_OPENCL)
/* NVRTC keeps a cache through the driver. */
ABSENT(cuGetExportTable, "cuGetExportTable")
