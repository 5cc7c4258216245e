#include "tuner/schedule/oracle.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/select/listed.h"

static ktune_status take_step(tuning *tuning, const step *step, worker_pool *pool)
{
    session session;
    ktune_status status = session_open(tuning, step, &session);
    if (status == KTUNE_OK)
        status = session_work(&session, pool);
    if (status == KTUNE_OK)
        status = session_conclude(&session, pool);
    session_free(&session);
    return status;
}

ktune_status oracle_find(oracle *oracle, problem problem, uint64_t variants, entrant *out_entrant)
{
    store *store = &oracle->store;
    tuning tuning = {.store = store,
                     .seed = oracle->seed,
                     .more = true,
                     .quiet = true,
                     .settings = "",
                     .hard_end = INFINITY,
                     .run_end = INFINITY};
    step step = {.problem = &problem,
                 .stage = STAGE_LEADERS,
                 .variants = variants,
                 .evals = UINT64_MAX,
                 .slice_end = INFINITY,
                 .target_end = INFINITY,
                 .most_final_seconds = problem.target->is_gpu ? 0.05 : 0.5};
    if (!store->database)
        TRY(store_open_in_memory(store));
    TRY(problem_register(store, &problem, true, NULL));
    entrant *listed = listed_configs(oracle->table, problem.kernel, &step.leader_count);
    step.leaders = listed;
    ktune_status status = take_step(&tuning, &step, &oracle->pool);
    free(listed);
    TRY(status);
    step.stage = STAGE_FINAL;
    step.evals = tune_count_trials(&tuning, &problem) + oracle->evals;
    TRY(take_step(&tuning, &step, &oracle->pool));
    bool found = false;
    for (sqlite3_stmt *row = store_query(store, "winning_config", problem.id);
         store_next(store, row);)
        found = column_entrant(row, problem.kernel, out_entrant);
    return found ? KTUNE_OK : fail(KTUNE_UNSUPPORTED, "the oracle found no config that works");
}
