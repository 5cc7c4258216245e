/* Adds to a table that was made from the database what an earlier table has and the database lacks,
 * as in a fresh clone, or for a colleague's device. */
#pragma once

#include "runtime/table.h"
#include "tuner/store/store.h"

typedef struct carried {
    size_t entries;
    size_t refuted; /* the old table's configs that the database has found wrong somewhere */
} carried;

/* The result points into the old table's text. */
ktune_status carry_over(store *store, const table *old, table *fresh, carried *out_carried);
