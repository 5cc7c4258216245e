/* What a config must pass to win at a tuned shape, beyond its trial's quick check. */
#pragma once

#include "tuner/search/search.h"
#include "tuner/store/records.h"
#include "tuner/verify/checker.h"

/* Gives the winner the thorough check, unless it has passed it. A user's runners-up share it as far
 * as `seconds` allow, since their author wants to know. Failures are recorded as trials. */
ktune_status check_winner(store *store, const problem *problem, worker_pool *pool,
                          const entrant *winner, const timed_entrant *runners_up, size_t count,
                          double seconds, bool *out_is_right);

/* Where the default config is the reference and most configs agree with each other against it,
 * nothing tells who is right. Then every config that agrees with the default is recorded as wrong.
 */
ktune_status check_majority(store *store, const problem *problem, worker_pool *pool);
