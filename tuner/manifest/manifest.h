/* Reads a kernel's manifest, which docs/manifest.md describes. */
#pragma once

#include "tuner/manifest/shapes.h"

typedef struct manifest {
    kernel kernel;
    shape_list shapes;
    const char *host_reference; /* the C name of a built-in kernel's */
} manifest;

const manifest *manifest_read(const node *root, bool built_in);

/* In types.c: the manifest for one entry of a built-in kernel's `types`. NULL after the last. */
const node *manifest_instance(const node *root, size_t index);
/* A built-in kernel's manifest, spelled out, with the keys of its `append` file after its own. */
const node *manifest_appended(const node *root);
