/* Brings a table up to date with the kernels as they are now. */
#pragma once

#include "runtime/table.h"

/* Reads a table, with its manifests' paths made relative to the working folder. */
ktune_status table_open(const char *path, table *out_table);

/* A definition is replaced by its manifest's, where that is at hand, so that a program gets the
 * present source. Warns of each variant that has changed since it was tuned. Its configs stay in
 * the table, where their hash keeps them from being selected. */
ktune_status table_refresh(table *table);

/* The same, with no word of what has changed. */
void table_migrate(table *table);
