#include "tuner/search/oracle.h"

#include <math.h>
#include <stdlib.h>

#include "tuner/select/listed.h"

static ktune_status pay_visit(tuning *tuning, const visit *visit, crew *crew)
{
    session session;
    ktune_status status = session_open(tuning, visit, &session);
    if (status == KTUNE_OK)
        status = session_work(&session, crew);
    if (status == KTUNE_OK)
        status = session_conclude(&session, crew);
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
    visit visit = {.problem = &problem,
                   .stage = STAGE_LEADERS,
                   .variants = variants,
                   .evals = UINT64_MAX,
                   .slice_end = INFINITY,
                   .target_end = INFINITY,
                   .most_final_seconds = problem.target->is_gpu ? 0.05 : 0.5};
    if (!store->database)
        TRY(store_open_in_memory(store));
    TRY(problem_register(store, &problem, true, NULL));
    entrant *listed = listed_configs(oracle->table, problem.kernel, &visit.leader_count);
    visit.leaders = listed;
    ktune_status status = pay_visit(&tuning, &visit, &oracle->crew);
    free(listed);
    TRY(status);
    visit.stage = STAGE_FINAL;
    visit.evals = tune_count_trials(&tuning, &problem) + oracle->evals;
    TRY(pay_visit(&tuning, &visit, &oracle->crew));
    bool found = false;
    for (sqlite3_stmt *row = store_query(store, "winning_config", "i", problem.id);
         store_next(store, row);)
        found = column_entrant(row, problem.kernel, out_entrant);
    return found ? KTUNE_OK : fail(KTUNE_UNSUPPORTED, "the oracle found no config that works");
}
