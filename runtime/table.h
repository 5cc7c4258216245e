/* The selection table's text, which docs/formats.md describes. */
#pragma once

#include "backends/support/text.h"

enum { TABLE_VERSION = 1 };

typedef struct table_entry {
    const char *model, *backend, *driver, *kernel, *dtype, *shape, *variant, *config;
    uint64_t hash;
} table_entry;

/* The entries point into the text. */
typedef struct table {
    blob text;
    table_entry *entries;
    size_t count;
} table;

/* A table loads whole, or is left empty. `name` is for messages. */
ktune_status table_parse(const char *name, const char *text, table *out_table);
ktune_status table_read(const char *path, table *out_table);
void table_free(table *table);
