/* Each built-in variant's manifest as one YAML document, with its kernel's keys and its bases
 * merged in, for `ktune explain --manifest`. */
#pragma once

#include <stdio.h>

typedef struct flat_manifest {
    const char *family, *variant, *text;
} flat_manifest;

/* Ends in NULLs. The build generates it. */
extern const flat_manifest flat_manifests[];

/* Writes that list's items for the kernel at `path`. */
void print_flat_manifests(FILE *stream, const char *path);
