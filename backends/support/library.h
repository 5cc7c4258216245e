/* Drivers, compilers and vendor libraries, opened at run time. */
#pragma once

#include "backends/support/status.h"

typedef struct library_symbol {
    const char *name;
    void *slot; /* the function pointer to fill */
    bool optional;
} library_symbol;

typedef struct library {
    const char *const *files; /* names to try in order, ending in NULL */
    const library_symbol *symbols;
    size_t symbol_count;
    bool loaded;
} library;

/* Opens the library and fills its slots, once. It stays open until the process ends. */
ktune_status library_load(library *library);

/* As dlopen, but keeps the thread's floating-point mode. A library that was linked with -ffast-math
 * turns on flushing to zero as it loads. */
void *library_open(const char *file);
