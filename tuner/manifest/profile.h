/* Reads a profile, which docs/manifest.md describes. A manifest serves as a profile of itself. */
#pragma once

#include "tuner/manifest/shapes.h"

typedef struct workload {
    const kernel *kernel;
    shape_list shapes;
    const char *backends; /* with commas between, or NULL for all */
    bool with_libraries;
    cache_state cache;
} workload;

typedef struct profile {
    double budget; /* in seconds; 0 if it gives none */
    workload *workloads;
    size_t count;
    bool wants_fastest_backends, is_recorded;
} profile;

/* Takes the parts that are for that kind of device. A built-in kernel whose entry names no type
 * gets those of its types that are in `types`, or for NULL its default ones. */
profile profile_read(const node *root, bool for_gpu, const char *types);

/* Every built-in kernel in every type, with no shapes. */
profile profile_of_built_ins(void);

/* A file's path, or the name of a profile that comes with ktune. */
const node *profile_document(const char *name);

const kernel *built_in_kernel(const char *where, const char *name, ktune_dtype dtype);
