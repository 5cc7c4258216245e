/* The selection table's text, which docs/formats.md describes. */
#pragma once

#include "backends/support/text.h"
#include "kernels/engine/kernel.h"

/* Version 2 adds guards, which no reader may ignore. A table that has none is of version 1. */
enum { TABLE_VERSION = 2 };

/* With fewer, what a rule gets on held-out shapes says little. */
enum { LEAST_HELD_OUT_SHAPES = 10 };

/* The words that hold until they, or one above them, come again. */
typedef enum table_heading {
    TABLE_DEVICE, /* NULL under `anywhere` */
    TABLE_VENDOR_ID,
    TABLE_ARCHITECTURE,
    TABLE_BACKEND,
    TABLE_NAME,
    TABLE_DEVICE_ID,
    TABLE_DRIVER,
    TABLE_COMPUTE_UNITS,
    TABLE_KERNEL,
    TABLE_DTYPE,
    TABLE_HELD_OUT,
    TABLE_UNTUNED,
    TABLE_AXES,
    TABLE_HEADINGS
} table_heading;

extern const char *const table_words[TABLE_HEADINGS];

typedef struct table_config {
    const char *id, *variant, *pairs;
    uint64_t hash;
    const char *cost;  /* numbers; NULL unless the rule may choose it */
    const char *guard; /* as guard.h writes it, or NULL */
} table_config;

typedef struct table_entry {
    const char *config_id, *us, *shape;
} table_entry;

/* One kernel in one type on one backend of one model, or anywhere. */
typedef struct table_section {
    const char *headings[TABLE_HEADINGS]; /* NULL where absent */
    const char **anchors;                 /* numbers */
    table_config *configs;
    table_config *wrong; /* defaults to fall back on only where a guard says so; they have no ID */
    table_entry *entries;
    size_t anchor_count, config_count, wrong_count, entry_count;
    bool is_shipped;
} table_section;

/* A user's kernel. */
typedef struct table_definition {
    const char *kernel, *dtype, *manifest, *body;
} table_definition;

/* The arrays are from malloc. In a table that was read, the strings point into the text. */
typedef struct table {
    blob text;
    table_definition *definitions;
    table_section *sections;
    size_t definition_count, section_count;
    struct table *source; /* another, into whose text some sections point; it is freed with this */
} table;

/* A table loads whole, or is left empty. `name` is for messages. */
ktune_status table_parse(const char *name, const char *text, table *out_table);
ktune_status table_read(const char *path, table *out_table);
void table_free(table *table);
void table_section_free(table_section *section);

bool section_is_for(const table_section *section, const kernel *kernel);
