/* The tables that the library comes with, from results/devices/. */
#pragma once

#include "backends/target.h"
#include "runtime/table.h"

/* Ends in NULL. The build makes it. */
extern const char *const shipped_tables[];

/* Adds what was tuned on the target's architecture, after the table's own sections, which therefore
 * come first among those of equally close devices. */
ktune_status table_add_shipped(table *table, const target *target);
