#include "backends/opencl/driver.h"

#include "backends/support/library.h"

struct opencl_driver opencl;

ktune_status opencl_load_driver(void)
{
#define SYMBOL(name) {#name, &opencl.name, false},
    static const library_symbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL)};
    static const char *const files[] = {OPENCL_LOADER, NULL};
    static library loader = {files, symbols, COUNT_OF(symbols), false};
    return library_load(&loader);
}

ktune_status opencl_status(cl_int result, const char *function)
{
#define KNOWN(code, status) \
    {                       \
        code, status, #code \
    }
    static const struct {
        cl_int code;
        ktune_status status;
        const char *name;
    } known[] = {
        KNOWN(CL_MEM_OBJECT_ALLOCATION_FAILURE, KTUNE_OUT_OF_MEMORY),
        KNOWN(CL_OUT_OF_HOST_MEMORY, KTUNE_OUT_OF_MEMORY),
        KNOWN(CL_INVALID_BUFFER_SIZE, KTUNE_OVER_LIMIT),
        KNOWN(CL_INVALID_WORK_GROUP_SIZE, KTUNE_DRIVER_ERROR),
        KNOWN(CL_INVALID_KERNEL_NAME, KTUNE_COMPILE_FAILED),
        KNOWN(CL_INVALID_BUILD_OPTIONS, KTUNE_COMPILE_FAILED),
        KNOWN(CL_INVALID_ARG_SIZE, KTUNE_INVALID),
        KNOWN(CL_INVALID_ARG_VALUE, KTUNE_INVALID),
        KNOWN(CL_INVALID_MEM_OBJECT, KTUNE_INVALID),
        KNOWN(CL_INVALID_VALUE, KTUNE_INVALID),
        KNOWN(CL_MISALIGNED_SUB_BUFFER_OFFSET, KTUNE_INVALID),
        /* How drivers report a kernel that faulted. */
        KNOWN(CL_OUT_OF_RESOURCES, KTUNE_DEVICE_LOST),
        KNOWN(CL_INVALID_COMMAND_QUEUE, KTUNE_DEVICE_LOST),
        KNOWN(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, KTUNE_DEVICE_LOST),
        {-9999, KTUNE_DEVICE_LOST, "an illegal access"},
    };
    if (result == CL_SUCCESS)
        return KTUNE_OK;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == result)
            return fail(known[i].status, "%s failed with %s", function, known[i].name);
    return fail(KTUNE_DRIVER_ERROR, "%s failed with error %d", function, result);
}
