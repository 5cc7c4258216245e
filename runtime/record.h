/* The shapes that a program dispatches, as a profile. The devices that name one file share a
 * record, which lasts as long as the process. */
#pragma once

#include "backends/backend.h"
#include "kernels/engine/kernel.h"
#include "runtime/catalog.h"

typedef struct record record;

/* Fails at once if the file could not be written. `table_path` may be NULL. */
ktune_status record_open(const char *path, const char *table_path, const backend *backend,
                         record **out_record);

/* Counts one call. A user's kernel has its manifest's path from the table's folder. */
ktune_status record_add(record *record, const kernel *kernel, const shape *shape, bool is_in_graph);
ktune_status record_save(record *record);

/* Saves, and lets go of the device's part. NULL is allowed. */
void record_close(record *record);

typedef struct recorded_call {
    const catalog_kernel *kernel;
    shape shape;
} recorded_call;

/* Those of a profile's calls whose kernels the catalog has. Free them after a failure too. */
ktune_status record_read(const char *path, const catalog *catalog, recorded_call **out_calls,
                         size_t *out_count);
