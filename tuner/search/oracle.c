#include "tuner/search/oracle.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/select/listed.h"

ktune_status oracle_find(oracle *oracle, problem problem, uint64_t variants, entrant *out_entrant)
{
    store *store = &oracle->store;
    tuning tuning = {.store = store,
                     .crew = &oracle->crew,
                     .stage = STAGE_LEADERS,
                     .seed = oracle->seed,
                     .variants = variants,
                     .evals = UINT64_MAX,
                     .more = true,
                     .quiet = true,
                     .settings = "",
                     .slice_end = INFINITY,
                     .target_end = INFINITY,
                     .hard_end = INFINITY,
                     .run_end = INFINITY,
                     .most_final_seconds = problem.target->is_gpu ? 0.05 : 0.5};
    double promise;
    if (!store->database)
        TRY(store_open_in_memory(store));
    TRY(problem_register(store, &problem, true, NULL));
    entrant *listed = listed_configs(oracle->table, problem.kernel, &tuning.leader_count);
    tuning.leaders = listed;
    ktune_status status = tune_problem(&tuning, &problem, &promise);
    free(listed);
    TRY(status);
    tuning.stage = STAGE_FINAL;
    tuning.evals = tune_count_trials(&tuning, &problem) + oracle->evals;
    TRY(tune_problem(&tuning, &problem, &promise));
    bool found = false;
    for (sqlite3_stmt *row = store_query(store, "winning_config", "i", problem.id);
         store_next(store, row);)
        found = column_entrant(row, problem.kernel, out_entrant);
    return found ? KTUNE_OK : fail(KTUNE_UNSUPPORTED, "the oracle found no config that works");
}
