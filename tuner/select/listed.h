/* The configs that a table lists for a kernel, on whichever device they were tuned. */
#pragma once

#include "kernels/engine/kernel.h"
#include "runtime/table.h"

/* Each once, and none that is stale. Free the array. */
entrant *listed_configs(const table *table, const kernel *kernel, size_t *out_count);
