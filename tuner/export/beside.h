/* The files that a run keeps beside NAME.db: NAME.table and NAME_selection.h. */
#pragma once

#include "runtime/table.h"
#include "tuner/store/store.h"

/* Gives an empty table if there is none. One that can't be read gets a warning. */
void beside_read_table(const char *database, table *out_table);

/* The table gains what the database has, and keeps the rest. One that can't be read is left alone,
 * and so is a header of someone else's. With no winners, it only loses what was found wrong. */
ktune_status beside_write(store *store, bool has_winners);
