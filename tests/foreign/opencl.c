/* Stands for libOpenCL.so.1 with ROCm's driver, which lists one card on PCI bus 0 and runs nothing.
 * With $FAKE_OPENCL_CRASH it aborts instead. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (getenv("FAKE_OPENCL_CRASH"))
        abort();
    platforms[0] = NULL;
    *num_platforms = num_entries > 0;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    devices[0] = (cl_device_id)platform;
    *num_devices = num_entries > 0 && device_type & CL_DEVICE_TYPE_GPU;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    (void)device;
    const char *text = param_name == CL_DEVICE_NAME             ? "gfx1100:xnack-"
                       : param_name == CL_DEVICE_BOARD_NAME_AMD ? "Radeon RX 7900 XTX"
                       : param_name == CL_DRIVER_VERSION        ? "3635.0 (HSA1.1,LC)"
                       : param_name == CL_DEVICE_EXTENSIONS
                           ? "cl_khr_fp64 cl_amd_device_attribute_query"
                           : NULL;
    const cl_uint number = param_name == CL_DEVICE_VENDOR_ID ? 0x1002
                           : param_name == CL_DEVICE_TYPE    ? CL_DEVICE_TYPE_GPU
                                                             : 1;
    size_t size = text ? strlen(text) + 1 : sizeof number;
    if (param_value_size_ret)
        *param_value_size_ret = size;
    if (param_value && param_value_size >= size)
        memcpy(param_value, text ? (const void *)text : &number, size);
    return CL_SUCCESS;
}
