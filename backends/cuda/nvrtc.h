/* The versions of NVRTC that are installed, and which of them suits a card and its driver. */
#pragma once

#include "backends/support/status.h"

#define NVRTC_FUNCTIONS(X)                                                                       \
    X(nvrtcVersion, (int *major, int *minor))                                                    \
    X(nvrtcGetNumSupportedArchs, (int *count))                                                   \
    X(nvrtcGetSupportedArchs, (int *architectures))                                              \
    X(nvrtcCreateProgram, (void **program, const char *text, const char *name, int header_count, \
                           const char *const *headers, const char *const *header_names))         \
    X(nvrtcDestroyProgram, (void **program))                                                     \
    X(nvrtcAddNameExpression, (void *program, const char *expression))                           \
    X(nvrtcCompileProgram, (void *program, int option_count, const char *const *options))        \
    X(nvrtcGetLoweredName, (void *program, const char *expression, const char **name))           \
    X(nvrtcGetProgramLogSize, (void *program, size_t *size))                                     \
    X(nvrtcGetProgramLog, (void *program, char *log))                                            \
    X(nvrtcGetPTXSize, (void *program, size_t *size))                                            \
    X(nvrtcGetPTX, (void *program, char *ptx))                                                   \
    X(nvrtcGetCUBINSize, (void *program, size_t *size))                                          \
    X(nvrtcGetCUBIN, (void *program, char *cubin))

#define X(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
typedef struct nvrtc {
    NVRTC_FUNCTIONS(X)
} nvrtc;
#undef X

/* Versions are as 12040 for 12.4, and architectures as 86 for sm_86. */
typedef struct nvrtc_choice {
    const nvrtc *nvrtc;
    int version;
    int architecture; /* to compile for, which may be older than the card's */
    bool makes_ptx;   /* which the driver compiles further */
} nvrtc_choice;

/* A driver of 0 runs anything. */
ktune_status nvrtc_choose(int card, int driver, nvrtc_choice *out_choice);
