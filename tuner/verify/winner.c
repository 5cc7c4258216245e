#include "tuner/verify/winner.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/engine/pairs.h"
#include "tuner/support/memory.h"

enum { MOST_RUNNERS_UP = 32, MOST_WITNESSES = 4, MOST_POLLED = 16 };
#define MOST_LAUNCHING_SECONDS 0.2

static void record_failure(store *store, const problem *problem, const worker_pool *pool,
                           const entrant *entrant, const outcome *outcome)
{
    store_do(store, "begin");
    record_trial(store, &(trial){problem, &pool->job.target, pool->host_name, entrant, outcome});
    store_do(store, "commit");
}

ktune_status check_winner(store *store, const problem *problem, worker_pool *pool,
                          const entrant *winner, const timed_entrant *runners_up, size_t count,
                          double seconds, bool *out_is_right)
{
    double time_us;
    int64_t id = find_trial(store, problem, winner, &time_us);
    *out_is_right = store_do(store, "is_thorough", (int64_t)CHECKER_VERSION, id);
    if (*out_is_right)
        return KTUNE_OK;

    suspect suspects[1 + MOST_RUNNERS_UP] = {{*winner}};
    size_t total = 1;
    for (size_t i = 0; problem->kernel->path && i < count && total < COUNT_OF(suspects); i++) {
        find_trial(store, problem, &runners_up[i].entrant, &time_us);
        if (isfinite(time_us) && !entrant_equal(&runners_up[i].entrant, winner))
            suspects[total++] = (suspect){runners_up[i].entrant, .is_optional = true};
    }
    /* One that has failed at an edge shape is spared no data set, however slow the reference. */
    reach reach = find_verdict(store, problem, winner);
    checker checker = {pool, problem->kernel, .seconds = fmin(seconds / 4, MOST_LAUNCHING_SECONDS)};
    TRY(checker_run(&checker, &problem->shape,
                    reach == REACH_ALL || reach == REACH_UNKNOWN ? DEPTH_TUNED : DEPTH_COMPLETE,
                    suspects, total));

    for (size_t i = 0; i < total; i++)
        if (suspects[i].finding == FINDING_FAILED)
            record_failure(store, problem, pool, &suspects[i].entrant, suspects[i].failure);
    *out_is_right = suspects->finding == FINDING_RIGHT;
    if (*out_is_right)
        store_do(store, "set_thorough", (int64_t)CHECKER_VERSION, id);
    return store_status(store);
}

/* ---- The majority ---- */

typedef struct entrant_list {
    entrant *items;
    size_t count;
} entrant_list;

static entrant_list configs_with_status(store *store, const problem *problem, trial_status status)
{
    entrant_list list = {0};
    entrant next;
    for (sqlite3_stmt *row =
             store_query(store, "configs_with_status", problem->id, trial_status_name(status));
         store_next(store, row);)
        if (column_entrant(row, problem->kernel, &next) && problem_allows(problem, &next))
            APPEND(list.items, list.count, next);
    return list;
}

/* How many of the dissenters agree with the witness, going by a sample of them. One that leaves
 * results unwritten, or differs from its own first launch, is no witness. */
static ktune_status count_agreeing(const checker *checker, const problem *problem,
                                   const entrant_list *dissenters, const entrant *witness,
                                   size_t *out_count)
{
    setting setting = {problem->shape, .has_basis = true, .basis = *witness};
    reply reply;
    size_t step = (dissenters->count + MOST_POLLED - 1) / MOST_POLLED, polled = 0, agreeing = 0;
    *out_count = 0;
    if (checker_prepare(checker, &setting, &reply) != KTUNE_OK ||
        reply.facts.untouched > checker->tuned.untouched)
        return KTUNE_OK;
    for (size_t i = 0; i < dissenters->count; i += step, polled++) {
        TRY(checker_launch(checker, &setting, &dissenters->items[i], (repeats){1, 1}, &reply));
        agreeing += reply.outcome.status == TRIAL_OK;
    }
    *out_count = agreeing * dissenters->count / polled;
    return KTUNE_OK;
}

static ktune_status poll_configs(store *store, const problem *problem, worker_pool *pool,
                                 const entrant_list *right, const entrant_list *wrong)
{
    checker checker = {pool, problem->kernel};
    size_t agreeing = 0, step = (wrong->count + MOST_WITNESSES - 1) / MOST_WITNESSES, witness = 0;
    TRY(checker_survey(&checker, &problem->shape));
    for (size_t i = 0; i < wrong->count && agreeing <= right->count; i += step) {
        witness = i;
        TRY(count_agreeing(&checker, problem, wrong, &wrong->items[i], &agreeing));
    }
    if (agreeing <= right->count)
        return KTUNE_OK;

    char config[MAX_PAIRS_TEXT];
    outcome outcome = {.status = TRIAL_WRONG};
    config_format(&problem->kernel->variants[wrong->items[witness].variant],
                  &wrong->items[witness].config, config);
    SET_TEXT(outcome.detail,
             "%zu configs, such as %s, agree with each other and disagree with the default config, "
             "which %zu agree with; give the manifest a 'reference' to tell which are right",
             agreeing, config, right->count - 1);
    fprintf(stderr, "%s %s on %s: nothing is selected: %s\n", problem->kernel->name, problem->text,
            problem->target->backend, outcome.detail);
    for (size_t i = 0; i < right->count; i++)
        record_failure(store, problem, pool, &right->items[i], &outcome);
    return store_status(store);
}

ktune_status check_majority(store *store, const problem *problem, worker_pool *pool)
{
    if (!default_is_reference(problem->kernel))
        return KTUNE_OK;
    entrant_list right = configs_with_status(store, problem, TRIAL_OK),
                 wrong = configs_with_status(store, problem, TRIAL_WRONG);
    ktune_status status = right.count > 0 && wrong.count > right.count
                              ? poll_configs(store, problem, pool, &right, &wrong)
                              : KTUNE_OK;
    free(right.items);
    free(wrong.items);
    return status;
}
