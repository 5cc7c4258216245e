#include "backends/hip/driver.h"

#include "backends/support/library.h"

static _Thread_local int callers_device;

static ktune_status push(module_context *context)
{
    TRY(HIP(hipGetDevice, &callers_device));
    return HIP(hipSetDevice, context->device);
}

static void pop(void)
{
    hip.hipSetDevice(callers_device);
}

/* The numbers are those of hipDeviceAttribute_t. */
struct hip_driver hip = {{.is_hip = true,
                          .attributes = {.limits = {[LIMIT_WORKGROUP] = 56,
                                                    [LIMIT_WORKGROUP_X] = 26,
                                                    [LIMIT_WORKGROUP_Y] = 27,
                                                    [LIMIT_WORKGROUP_Z] = 28,
                                                    [LIMIT_GROUPS_X] = 29,
                                                    [LIMIT_GROUPS_Y] = 30,
                                                    [LIMIT_GROUPS_Z] = 31,
                                                    [LIMIT_SUBGROUP_SIZE] = 87,
                                                    [LIMIT_COMPUTE_UNITS] = 63,
                                                    [LIMIT_L2_CACHE] = 19,
                                                    [LIMIT_SHARED_MEMORY] = 74},
                                         .pci_domain = 69,
                                         .pci_bus = 67,
                                         .pci_device = 68,
                                         .threads_per_unit = 57},
                          .push = push,
                          .pop = pop}};

ktune_status hip_load_driver(void)
{
#define SHARED(name, suffix, own, parameters) {#own, &hip.shared.name, false},
#define OWN(name, parameters) {#name, &hip.name, false},
#define RTC(name, parameters) {"hiprtc" #name, &hip.rtc.name, false},
    static const library_symbol of_runtime[] = {SHARED_FUNCTIONS(SHARED) GRAPH_FUNCTIONS(SHARED)
                                                    HIP_FUNCTIONS(OWN)};
    static const library_symbol of_compiler[] = {RTC_FUNCTIONS(RTC) RTC(GetCodeSize, )
                                                     RTC(GetCode, )};
    static const char *const runtimes[] = {HIP_LOADER, "/opt/rocm/lib/" HIP_LOADER, NULL};
    static const char *const compilers[] = {"libhiprtc.so.6", "/opt/rocm/lib/libhiprtc.so.6", NULL};
    static library runtime = {runtimes, of_runtime, COUNT_OF(of_runtime), false};
    static library compiler = {compilers, of_compiler, COUNT_OF(of_compiler), false};
    TRY(library_load(&runtime));
    TRY(CALL(&hip.shared, cuInit, 0));
    return library_load(&compiler);
}
