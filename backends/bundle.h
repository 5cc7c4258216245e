/* Kernels that were compiled ahead of time, so that a program needs no compiler.
 *
 * A program is found by a hash of all that its compiler would be given. So a bundle can lack a
 * program, but never gives another in its place. docs/formats.md describes the file. */
#pragma once

#include "backends/backend.h"

#define BUNDLE_MAGIC "ktune-bundle 1\n"

/* What some of a bundle's programs assume of a device. */
typedef struct bundle_flavor {
    char backend[MAX_SHORT_NAME];
    char architecture[MAX_SHORT_NAME]; /* empty where the code suits any */
    uint32_t features, matrix_sides[3];
    uint32_t lanes, is_like_cuda; /* as Vulkan's guarantees have them */
} bundle_flavor;

/* The flavors follow it, best first; then the entries, in the order of their keys; then the code.
 */
typedef struct bundle_header {
    char magic[16];
    uint64_t checksum; /* of all that follows it */
    char version[MAX_SHORT_NAME];
    uint32_t flavor_count, entry_count;
} bundle_header;

typedef struct bundle_entry {
    uint64_t key, offset, size; /* from the file's start */
} bundle_entry;

uint64_t bundle_checksum(blob file);
ktune_status bundle_read(const char *path, blob *out_bundle);

/* For the devices that this thread finds and opens from now on. An empty one ends that. */
void bundle_offer(blob bundle);
/* Whether that bundle has programs for such a device, whose compiler need then not be looked for.
 */
bool bundle_covers(const char *backend, const target *target);
/* Narrows an open context to the first flavor of that bundle which suits it, if any does. */
void bundle_adopt(context *context);

ktune_status bundle_key(const context *context, const program_source *source, uint64_t *out_key);

/* What the backend's `translate` gives, from the context's bundle if that has it. */
ktune_status bundle_translate(const context *context, const program_source *source, blob *out_code);
