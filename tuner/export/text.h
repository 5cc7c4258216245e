/* Writes a selection table's text. */
#pragma once

#include "runtime/table.h"

/* Manifests are given by their path from `file`, or for NULL are left out. */
const char *table_text(const table *table, const char *file);
