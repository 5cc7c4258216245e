/* The database's winners as a selection table, and a table as a C header. */
#pragma once

#include "runtime/table.h"
#include "tuner/store/store.h"

/* `kernels` has names with commas between, or is NULL for all. */
ktune_status table_from_store(store *store, const char *kernels, blob *out_text);
ktune_status table_rewrite(const table *table, const char *kernels, blob *out_text);
ktune_status header_from_table(blob table_text, const char *prefix, blob *out_text);
