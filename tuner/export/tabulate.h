/* Makes a selection table of what the database holds. */
#pragma once

#include "runtime/table.h"
#include "tuner/store/store.h"

/* `kernels` has names with commas between, or is NULL for all. Each section gets at most that many
 * configs. Free the table after a failure too. */
ktune_status table_from_store(store *store, const char *kernels, size_t most_configs,
                              table *out_table);

/* Does the same to a table that has been read, with no new fit. */
void table_narrow(table *table, const char *kernels, size_t most_configs);

/* Tells how well each rule does on the shapes that were held out. */
void table_report_rules(const table *table, FILE *stream);
