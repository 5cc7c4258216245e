/* Reads a profile, which docs/manifest.md describes. A manifest serves as a profile of itself. */
#pragma once

#include "tuner/manifest/shapes.h"

typedef struct workload {
    const kernel *kernel;
    shape_list shapes;
    const char *backends; /* with commas between, or NULL for all */
} workload;

typedef struct profile {
    double budget; /* in seconds; 0 if it gives none */
    workload *workloads;
    size_t count;
} profile;

/* Takes the parts that are for that kind of device. */
profile profile_read(const node *root, bool for_gpu);

/* A file's path, or the name of a profile that comes with ktune. */
const node *profile_document(const char *name);

const kernel *built_in_kernel(const char *where, const char *name, ktune_dtype dtype);
