/* What an OpenCL device is, and what it can do. */
#pragma once

#include "backends/opencl/driver.h"

/* `earlier` has the targets that came before it, of which none is the same card. May be NULL. */
ktune_status opencl_describe(cl_device_id device, const target_list *earlier, target *target);

cl_platform_id opencl_platform_of(cl_device_id device);
