/* The devices that a bundle is compiled for. None of them need be here, so their limits are the
 * usual ones of their kind. */
#pragma once

#include "backends/bundle.h"
#include "runtime/table.h"

enum { MAX_IMAGINED = 64 };

typedef struct imagined_device {
    target target;
    bundle_flavor flavor; /* yet without its features and matrices, which depend on the compiler */
} imagined_device;

typedef struct imagined_list {
    size_t count;
    imagined_device items[MAX_IMAGINED];
} imagined_list;

/* The table's devices on those backends, and the named architectures. Either list may be NULL.
 * `wide_types` has those of the features f64 and i64 that the kernels need. */
ktune_status imagine_devices(const table *table, const char *backends, const char *architectures,
                             uint32_t wide_types, imagined_list *out_list);
