/* Preloaded, this stands for the kernel's driver of a Tiger Lake GPU. With INTEL_NO_HW=1, Mesa's
 * ANV then compiles shaders, and runs nothing. */
#include <errno.h>
#include <i915_drm.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

#pragma GCC visibility push(default)

static char node[] = "/dev/zero", *nodes[DRM_NODE_MAX] = {node, node, node};
static drmPciBusInfo bus = {.dev = 2};
static drmPciDeviceInfo model = {.vendor_id = 0x8086, .device_id = 0x9A49};
static drmDevice card = {nodes, 1 << DRM_NODE_RENDER, DRM_BUS_PCI, {&bus}, {&model}};

int drmGetDevices2(uint32_t flags, drmDevicePtr devices[], int max_devices)
{
    (void)flags;
    if (devices && max_devices > 0)
        devices[0] = &card;
    return 1;
}

int drmGetDevice2(int fd, uint32_t flags, drmDevicePtr *device)
{
    (void)fd;
    return drmGetDevices2(flags, device, 1) - 1;
}

void drmFreeDevice(drmDevicePtr *device)
{
    *device = NULL;
}

void drmFreeDevices(drmDevicePtr devices[], int count)
{
    memset(devices, 0, (size_t)count * sizeof(drmDevicePtr));
}

/* A buffer is mapped from /dev/zero, and every feature is present. */
static int answer(unsigned long request, void *argument)
{
    static _Atomic uint32_t handles;
    if (request == DRM_IOCTL_I915_GETPARAM)
        *((drm_i915_getparam_t *)argument)->value = 4;
    else if (request == DRM_IOCTL_GET_CAP)
        ((struct drm_get_cap *)argument)->value = 1;
    else if (request == DRM_IOCTL_I915_GEM_CREATE)
        ((struct drm_i915_gem_create *)argument)->handle = ++handles;
    else if (request == DRM_IOCTL_SYNCOBJ_CREATE)
        ((struct drm_syncobj_create *)argument)->handle = ++handles;
    errno = EINVAL;
    return request == DRM_IOCTL_I915_QUERY ? -1 : 0;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return _IOC_TYPE(request) == DRM_IOCTL_BASE ? answer(request, argument)
                                                : (int)syscall(SYS_ioctl, fd, request, argument);
}
