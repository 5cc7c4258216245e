#include "tuner/schedule/settle.h"

#include <math.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "tuner/support/memory.h"
#include "tuner/verify/selectable.h"
#include "tuner/verify/winner.h"

/* A user's kernel is seldom slow to check, and much depends on it. So it gets this long even where
 * the search has used up the budget. */
#define USERS_LEAST_SECONDS 2
#define WINNER_SECONDS 0.4

/* A winner that has since failed, or that an older checker passed. */
typedef struct doubt {
    problem problem;
    entrant winner;
    bool has_failed;
} doubt;

static doubt *find_doubts(store *store, const problem *sibling, size_t *out_count)
{
    enum { IS_OK = 2, ID, SHAPE, WEIGHT, CACHE };
    const kernel *kernel = sibling->kernel;
    doubt *doubts = NULL;
    *out_count = 0;
    for (sqlite3_stmt *row =
             store_query(store, "doubtful_winners", sibling->target_id, kernel->name,
                         dtypes[kernel->dtype].name, (int64_t)CHECKER_VERSION);
         store_next(store, row);) {
        doubt doubt = {*sibling, .has_failed = !sqlite3_column_int(row, IS_OK)};
        doubt.problem.id = sqlite3_column_int64(row, ID);
        doubt.problem.text = keep_format("%s", column_text(row, SHAPE));
        doubt.problem.weight = sqlite3_column_double(row, WEIGHT);
        doubt.problem.cache = cache_state_named(column_text(row, CACHE));
        if (column_entrant(row, kernel, &doubt.winner) &&
            shape_parse(kernel, doubt.problem.text, &doubt.problem.shape) == KTUNE_OK &&
            problem_allows(&doubt.problem, &doubt.winner))
            APPEND(doubts, *out_count, doubt);
    }
    return doubts;
}

static ktune_status resolve(tuning *tuning, worker_pool *pool, const doubt *doubt)
{
    const problem *problem = &doubt->problem;
    bool is_right = false;
    if (!doubt->has_failed)
        TRY(check_majority(tuning->store, problem, pool));
    double time_us;
    find_trial(tuning->store, problem, &doubt->winner, &time_us);
    if (isfinite(time_us))
        TRY(check_winner(tuning->store, problem, pool, &doubt->winner, NULL, 0, WINNER_SECONDS,
                         &is_right));
    if (is_right)
        return KTUNE_OK;
    fprintf(stderr, "%s %s on %s: the winner has failed a check, so the final is held again\n",
            problem->kernel->name, problem->text, problem->target->backend);
    return tune_decide_again(tuning, problem, pool);
}

/* Gives how many there was no time for. */
static ktune_status resolve_doubts(tuning *tuning, const problem *sibling, worker_pool *pool,
                                   double until, size_t *out_left)
{
    size_t count, done = 0;
    doubt *doubts = find_doubts(tuning->store, sibling, &count);
    ktune_status status = KTUNE_OK;
    for (; status == KTUNE_OK && done < count && (doubts[done].has_failed || seconds_now() < until);
         done++)
        status = resolve(tuning, pool, &doubts[done]);
    free(doubts);
    *out_left = count - done;
    return status;
}

static ktune_status settle(tuning *tuning, const problem *problem, worker_pool *pool, double until)
{
    size_t checked, left;
    forget_old_verdicts(tuning->store, problem);
    do {
        TRY(resolve_doubts(tuning, problem, pool, until, &left));
        TRY(check_selectable(tuning->store, problem, pool, tuning->table, until, &checked));
    } while (checked > 0);
    if (left > 0)
        fprintf(
            stderr,
            "warning: %s on %s: the budget left %zu earlier winners without the thorough check; "
            "run ktune again\n",
            problem->kernel->name, problem->target->backend, left);
    return store_status(tuning->store);
}

ktune_status settle_kernel(tuning *tuning, const problem *problem, worker_pool *pool, double until)
{
    double started = seconds_now(), before = tuning->checking_seconds;
    ktune_status status =
        settle(tuning, problem, pool,
               fmax(until, problem->kernel->path ? started + USERS_LEAST_SECONDS : 0));
    tuning->checking_seconds = before + seconds_now() - started;
    return status;
}
