/* What ktune reads from a WGSL module's declarations, since WebGPU tells nothing of them. */
#pragma once

#include "backends/webgpu/driver.h"

typedef struct wgsl_resource {
    uint32_t group, binding, type; /* the last is BINDS_UNIFORM or one of its kind */
} wgsl_resource;

typedef struct wgsl_interface {
    size_t resource_count, override_count;
    wgsl_resource resources[MAX_ARGS];
    wgpu_override overrides[MAX_CONSTANTS]; /* whose keys point into the text */
} wgsl_interface;

/* The source with its comments blanked. A parameter that it does not declare becomes a `const`. */
ktune_status wgsl_expand(const program_source *source, blob *out_text);

/* Of such a text. The overrides are those that the source's constants set. */
ktune_status wgsl_reflect(const char *text, const program_source *source,
                          wgsl_interface *out_interface);
