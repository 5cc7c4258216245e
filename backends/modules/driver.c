#include "backends/modules/driver.h"

#include <string.h>

/* Both APIs number these alike. */
enum {
    ERROR_OUT_OF_MEMORY = 2,
    ERROR_ILLEGAL_ADDRESS = 700,
    ERROR_OUT_OF_RESOURCES = 701,
    ERROR_LAUNCH_TIMEOUT = 702,
    ERROR_ASSERT = 710,
    ERROR_STACK = 714,
    ERROR_LAUNCH_FAILED = 719
};

static _Thread_local const module_driver *entered;
static _Thread_local int callers_capture_mode;

static const char *name_under_hip(const char *function)
{
#define NAMES(name, suffix, hip, parameters) {#name, #hip},
    static const char *const names[][2] = {SHARED_FUNCTIONS(NAMES) GRAPH_FUNCTIONS(NAMES)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(names[i][0], function))
            return names[i][1];
    return function;
}

ktune_status module_status(const module_driver *driver, int result, const char *function)
{
    if (result == 0)
        return KTUNE_OK;
    ktune_status status = KTUNE_DRIVER_ERROR;
    if (result == ERROR_OUT_OF_MEMORY)
        status = KTUNE_OUT_OF_MEMORY;
    else if (result == ERROR_OUT_OF_RESOURCES)
        status = KTUNE_OVER_LIMIT;
    else if (result == ERROR_ILLEGAL_ADDRESS || result == ERROR_LAUNCH_TIMEOUT ||
             result == ERROR_ASSERT || (result >= ERROR_STACK && result <= ERROR_LAUNCH_FAILED))
        status = KTUNE_DEVICE_LOST;
    const char *name = NULL;
    driver->cuGetErrorName(result, &name);
    return fail(status, "%s failed with %s (%d)",
                driver->is_hip ? name_under_hip(function) : function, name ? name : "an error",
                result);
}

uint32_t module_attribute(const module_driver *driver, int device, int which)
{
    int value = 0;
    driver->cuDeviceGetAttribute(&value, which, device);
    return (uint32_t)value;
}

ktune_status module_locate(const module_driver *driver, int device, target *target)
{
    const device_attributes *which = &driver->attributes;
    target_set_pci_address(target, module_attribute(driver, device, which->pci_domain),
                           module_attribute(driver, device, which->pci_bus),
                           module_attribute(driver, device, which->pci_device));
    return CALL(driver, cuDeviceGetUuid, target->uuid, device);
}

ktune_status module_describe(const module_driver *driver, int ordinal, target *target)
{
    int device;
    size_t memory;
    TRY(CALL(driver, cuDeviceGet, &device, ordinal));
    TRY(CALL(driver, cuDeviceGetName, target->name, sizeof target->name, device));
    TRY(module_locate(driver, device, target));
    TRY(CALL(driver, cuDeviceTotalMem, &memory, device));
    target->ordinal = (uint32_t)ordinal;
    target->is_gpu = true;
    target->vendor_id = driver->is_hip ? VENDOR_AMD : VENDOR_NVIDIA;
    for (int limit = 0; limit < LIMIT_COUNT; limit++)
        if (driver->attributes.limits[limit])
            target->limits[limit] =
                module_attribute(driver, device, driver->attributes.limits[limit]);
    target->limits[LIMIT_MEMORY] = target->limits[LIMIT_BUFFER] = memory;
    for (feature feature = FEATURE_F64; feature <= FEATURE_SUBGROUPS; feature++)
        target_grant(target, feature, true);
    target_guess_registers(target);
    return KTUNE_OK;
}

ktune_status module_enumerate(const module_driver *driver,
                              ktune_status (*describe)(int ordinal, target *target),
                              target_list *targets)
{
    int count;
    TRY(CALL(driver, cuDeviceGetCount, &count));
    target *target;
    for (int ordinal = 0; ordinal < count && (target = target_list_add(targets)); ordinal++)
        if (describe(ordinal, target) != KTUNE_OK)
            target_list_drop_last(targets);
    return KTUNE_OK;
}

ktune_status module_enter(context *context)
{
    entered = driver_of(context);
    TRY(entered->push((module_context *)context));
    callers_capture_mode = CAPTURE_RELAXED;
    entered->cuThreadExchangeStreamCaptureMode(&callers_capture_mode);
    return KTUNE_OK;
}

ktune_status module_leave(int result, const char *function)
{
    entered->cuThreadExchangeStreamCaptureMode(&callers_capture_mode);
    entered->pop();
    return module_status(entered, result, function);
}
