/* Gives a verdict to each config that a table would let serve untuned shapes. */
#pragma once

#include "runtime/table.h"
#include "tuner/search/search.h"
#include "tuner/store/records.h"
#include "tuner/worker/pool.h"

/* Checks those of the problem's kernel and target that have none yet, the most used first, until
 * the time `until`. `table` is the one that the run will add to; its configs for that target count
 * too. A failure changes what a table would hold, so the caller repeats this while it checks any.
 */
ktune_status check_selectable(store *store, const problem *problem, worker_pool *pool,
                              const table *table, double until, size_t *out_checked);

/* Has the idle workers compile what the edge shapes of a problem's leaders will need. */
ktune_status compile_edges_ahead(store *store, const problem *problem, worker_pool *pool,
                                 const timed_entrant *leaders, size_t count);
