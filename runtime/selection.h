/* Chooses a config for a shape from a table's entries for one target. */
#pragma once

#include "kernels/candidate.h"
#include "runtime/table.h"

typedef struct choice {
    const kernel *kernel;
    const variant *variant;
    shape shape;
    config config;
} choice;

typedef struct selection {
    choice *choices;
    size_t count, stale_count;
    bool driver_changed;
} selection;

/* Takes the entries of the target's model and backend, for kernels in the NULL-ended list. */
ktune_status selection_build(const table *table, const target *target, const kernel *const *kernels,
                             selection *out_selection);
void selection_free(selection *selection);

/* The nearest entry that is legal at this shape and these alignments, else the default. */
ktune_status selection_choose(const selection *selection, const kernel *kernel,
                              const target *target, const shape *shape, const uint8_t *alignments,
                              candidate *out_candidate, config *out_config, ktune_tier *out_tier);
