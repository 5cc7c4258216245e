/* Compiles the programs that a table can select into a bundle, with no device. */
#pragma once

#include "runtime/table.h"

/* A list has commas between its items, and may be NULL. */
typedef struct bundle_request {
    const char *kernels, *dtypes, *backends, *architectures;
    const char *const *ranges;
    size_t range_count;
    bool without_shipped_tables;
} bundle_request;

ktune_status bundle_export(const table *table, const bundle_request *request, const char *path);
