/* The backends of this build. */
#include "backends/backend.h"

extern const backend cuda_backend, cpu_backend, opencl_backend, vulkan_backend, webgpu_backend,
    hip_backend;

const backend *const backends[] = {
    &cuda_backend, &cpu_backend, &opencl_backend, &vulkan_backend, &webgpu_backend,
    &hip_backend,  NULL,
};
