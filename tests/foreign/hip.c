/* Stands for libamdhip64.so.6, and forwards its calls to libcuda.so.1. With hiprtc.c, the host's
 * side of the backend hip thus runs on an NVIDIA card. It shows nothing of AMD's cards or drivers.
 *
 * FAKE_HIP_CARD has the cards claim an architecture, such as gfx90a, for the real hiprtc. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/hip/driver.h"
#include "tests/foreign/forward.h"

#pragma GCC visibility push(default)

enum { MOST_CARDS = 16 };
static module_driver forward;
static int (*ask_cuda)(int *value, int attribute, int device);
static _Thread_local int current;
static _Thread_local bool has_context;

int hipGetDevice(int *device)
{
    *device = current;
    return 0;
}

int hipSetDevice(int device)
{
    static void *contexts[MOST_CARDS];
    if (!contexts[device])
        forward.cuDevicePrimaryCtxRetain(&contexts[device], device);
    if (has_context)
        forward.cuCtxPopCurrent(&(void *){NULL});
    has_context = true;
    return forward.cuCtxPushCurrent(contexts[current = device]);
}

int hipStreamGetDevice(void *stream, int *device)
{
    (void)stream;
    return hipGetDevice(device);
}

static const char *architecture(void)
{
    return getenv("FAKE_HIP_CARD") ? getenv("FAKE_HIP_CARD") : "gfx000";
}

int hipGetDevicePropertiesR0600(hip_properties *properties)
{
    snprintf(properties->architecture, sizeof properties->architecture, "%s:xnack-",
             architecture());
    return 0;
}

static int get_attribute(int *value, int attribute, int device)
{
    enum { SHARED_MEMORY = 74, WARP_SIZE = 87 };
    static const int in_cuda[] = {[56] = 1,
                                  [26] = 2,
                                  3,
                                  4,
                                  5,
                                  6,
                                  7,
                                  [WARP_SIZE] = 10,
                                  [63] = 16,
                                  [19] = 38,
                                  [SHARED_MEMORY] = 8,
                                  [67] = 33,
                                  34,
                                  50,
                                  [57] = 39};
    int result = ask_cuda(value, in_cuda[attribute], device);
    if (attribute == WARP_SIZE && architecture()[3] == '9')
        *value = 64;
    if (attribute == SHARED_MEMORY && getenv("FAKE_HIP_CARD"))
        *value = 65536;
    return result;
}

__attribute__((constructor)) static void find_cuda(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define FIND(name, suffix, own, parameters) forward.name = dlsym(library, #name suffix);
    SHARED_FUNCTIONS(FIND)
    GRAPH_FUNCTIONS(FIND)
    CUDA_FUNCTIONS(FIND)
    ask_cuda = forward.cuDeviceGetAttribute;
    forward.cuDeviceGetAttribute = get_attribute;
}

#define OF_RUNTIME(name, suffix, own, parameters) FORWARD(own, forward.name)
SHARED_FUNCTIONS(OF_RUNTIME)
GRAPH_FUNCTIONS(OF_RUNTIME)
