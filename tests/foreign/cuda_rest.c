/* The functions that cuda.c lacks exist too, and fail. */
#include "backends/cuda/driver.h"

enum { ERROR_NOT_SUPPORTED = 801 };

#define X(name, suffix, parameters)                                                             \
    __attribute__((weak, visibility("default"))) int absent_##name(void) __asm__(#name suffix); \
    int absent_##name(void)                                                                     \
    {                                                                                           \
        return ERROR_NOT_SUPPORTED;                                                             \
    }
CUDA_FUNCTIONS(X)
