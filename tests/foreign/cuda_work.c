/* The work of the stand-in for libcuda.so.1. Memory is the host's, and a launch only prints its
 * grid. A call that needs a context fails without one, as does popping one too many. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

enum { INVALID_IMAGE = 200, INVALID_CONTEXT = 201, NOT_FOUND = 500 };
static _Thread_local int depth;
static char primary, handle;

static int in_context(void)
{
    return depth > 0 ? 0 : INVALID_CONTEXT;
}

int cuDevicePrimaryCtxRetain(void **context)
{
    *context = &primary;
    return 0;
}

int cuCtxPushCurrent_v2(void *context)
{
    depth += context == &primary;
    return context == &primary ? 0 : INVALID_CONTEXT;
}

int cuCtxPopCurrent_v2(void)
{
    return depth-- > 0 ? 0 : (abort(), 0);
}

int cuMemAlloc_v2(void **address, size_t bytes)
{
    *address = aligned_alloc(256, (bytes + 255) / 256 * 256);
    if (*address)
        memset(*address, 0,
               bytes < 65536 ? bytes : 65536); /* so a check finds its first element wrong */
    return in_context();
}

int cuMemFree_v2(void *address)
{
    free(address);
    return in_context();
}

static int copy(void *to, const void *from, size_t bytes)
{
    memmove(to, from, bytes);
    return in_context();
}

static int make_handle(void **out_handle)
{
    *out_handle = &handle;
    return in_context();
}

#define SAME_AS(function, name) __attribute__((alias(#function))) __typeof__(function)(name);
SAME_AS(copy, cuMemcpyHtoDAsync_v2)
SAME_AS(copy, cuMemcpyDtoHAsync_v2)
SAME_AS(copy, cuMemcpyDtoDAsync_v2)
SAME_AS(make_handle, cuStreamCreate)
SAME_AS(make_handle, cuEventCreate)
SAME_AS(make_handle, cuGraphInstantiateWithFlags)
SAME_AS(in_context, cuStreamSynchronize)
SAME_AS(in_context, cuEventRecord)
SAME_AS(in_context, cuFuncSetAttribute)
SAME_AS(in_context, cuStreamBeginCapture_v2)
SAME_AS(in_context, cuStreamEndCapture)
SAME_AS(in_context, cuGraphDestroy)
SAME_AS(in_context, cuGraphExecDestroy)

int cuModuleLoadData(void **module, const char *image)
{
    return strncmp(image, "\177ELF", 4) ? INVALID_IMAGE : make_handle(module);
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    return module && name[0] ? make_handle(function) : NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute)
{
    *value = attribute == 0 ? 1024 : 0;
    return in_context();
}

int cuLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned size_x,
                   unsigned size_y, unsigned size_z, unsigned shared)
{
    printf("launch %u %u %u of %u %u %u with %u\n", x, y, z, size_x, size_y, size_z, shared);
    return function ? in_context() : NOT_FOUND;
}

int cuGraphLaunch(void)
{
    puts("graph");
    return in_context();
}
