/* Stands for libhiprtc.so.6 beside hip.c, and has NVRTC compile for Hopper. */
#include <dlfcn.h>

#include "backends/modules/compile.h"
#include "tests/foreign/forward.h"

#pragma GCC visibility push(default)

static rtc forward;
static int (*run_nvrtc)(void *program, int count, const char *const *options);

/* The first option names AMD's architecture. */
static int compile(void *program, int count, const char *const *given)
{
    const char *options[2 * MAX_OPTIONS] = {"-arch=sm_90"};
    for (int i = 1; i < count; i++)
        options[i] = given[i];
    return run_nvrtc(program, count, options);
}

__attribute__((constructor)) static void find_nvrtc(void)
{
    void *library = dlopen("libnvrtc.so.12", RTLD_NOW);
    library = library ? library : dlopen("libnvrtc.so.13", RTLD_NOW);
#define FIND(name, parameters) forward.name = dlsym(library, "nvrtc" #name);
    RTC_FUNCTIONS(FIND)
    forward.GetCodeSize = dlsym(library, "nvrtcGetCUBINSize");
    forward.GetCode = dlsym(library, "nvrtcGetCUBIN");
    run_nvrtc = forward.CompileProgram;
    forward.CompileProgram = compile;
}

#define OF_COMPILER(name, parameters) FORWARD(hiprtc##name, forward.name)
RTC_FUNCTIONS(OF_COMPILER)
OF_COMPILER(GetCodeSize, )
OF_COMPILER(GetCode, )
