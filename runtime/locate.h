/* Finds the target that a caller means, with no more drivers loaded than that takes. */
#pragma once

#include "backends/backend.h"
#include "runtime/table.h"

/* A NULL name is the first GPU, else cpu0. A NULL backend is the table's best. */
ktune_status locate_named(const char *name, const char *backend, const table *table,
                          target *out_target);
ktune_status locate_native(const ktune_native *native, target *out_target);
