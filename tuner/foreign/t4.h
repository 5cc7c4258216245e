/* The database's trials as T4 results: the autotuning community's JSON format. */
#pragma once

#include "backends/support/text.h"
#include "tuner/store/store.h"

/* `kernels` has names with commas between, or is NULL for all. */
ktune_status t4_print(store *store, const char *kernels, FILE *stream);
