/* Times what an old and a new table dispatch, in turns and on the same buffers. A user's kernel
 * runs as each table defines it; the fixture's manifest gives only the data and the reference. */
#pragma once

#include "runtime/catalog.h"
#include "tuner/measure/trial.h"
#include "tuner/support/cache_state.h"

typedef struct rematch {
    catalog catalogs[2]; /* of the old table, and of the new */
} rematch;

ktune_status rematch_open(const char *const old_and_new[2], const target *target,
                          rematch *out_rematch);

/* If a side fails, the outcome is that one's, and the rig's progress says which. The new one is
 * checked first. */
ktune_status rematch_run(const rematch *rematch, fixture *fixture, cache_state cache,
                         rematch_result *out_result, outcome *out_outcome);
