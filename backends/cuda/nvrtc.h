/* The versions of NVRTC that are installed, and which of them suits a card and its driver. */
#pragma once

#include "backends/modules/compile.h"

#define NVRTC_FUNCTIONS(X)                       \
    X(GetNumSupportedArchs, (int *count))        \
    X(GetSupportedArchs, (int *architectures))   \
    X(GetPTXSize, (void *program, size_t *size)) \
    X(GetPTX, (void *program, char *ptx))

#define X(name, parameters) int(*name) parameters; // NOLINT(bugprone-macro-parentheses)
typedef struct nvrtc {
    rtc rtc; /* whose code is a cubin */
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
