#include "tuner/search/tune.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "kernels/pairs.h"
#include "tuner/manifest/parts.h"

/* A trial or a place in the final takes at least a check and two samples. */
enum { LEAST_LAUNCHES = 3, CHALLENGERS = 8, NEIGHBOUR_HINTS = 12 };
#define CHALLENGER_MARGIN 1.25

typedef struct session {
    tuning *tuning;
    const problem *problem;
    search search;
    char spaces[MAX_SHORT_NAME];
    entrant fallback, holder; /* the default and the previous winner */
    bool has_fallback, has_holder;
    bool awaits_fallback;         /* a winner must have beaten it, however short the time */
    uint64_t tried, asked, quota; /* trials that exist; and that this run has started, and may */

    double halfway_us, halfway_at; /* the best time when half of the slice had passed */
} session;

/* A winner stands for as long as the variants, and what they may be given, stay the same. */
static void name_spaces(session *session)
{
    const kernel *kernel = session->problem->kernel;
    uint64_t hash = 0;
    for (const variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++) {
        hash = hash_text(hash_number(hash, variant->hash ^ variant->features), variant->name);
        for (size_t i = 0; i < variant->constraint_count; i++)
            hash = hash_expr(hash, variant->constraints[i]);
        for (const param_spec *param = variant->params;
             param && param < variant->params + variant->param_count; param++)
            for (size_t i = 0; i < param->value_count; i++)
                hash = hash_expr(
                    hash, &(expr){.constant = param->values[i], .slot = i == param->default_index});
    }
    SET_TEXT(session->spaces, "%016" PRIx64, hash);
}

static bool is_legal(const problem *problem, const entrant *entrant)
{
    candidate candidate;
    return candidate_enter(&candidate, problem->kernel, problem->target, &problem->shape, entrant,
                           NULL) == KTUNE_OK;
}

static void resume(session *session)
{
    const problem *problem = session->problem;
    store *store = session->tuning->store;
    for (sqlite3_stmt *row = store_query(store, "trials_of_problem", "i", problem->id);
         store_next(store, row);) {
        entrant entrant;
        if (!column_entrant(row, problem->kernel, &entrant) ||
            sqlite3_column_int64(row, 3) != problem->variant_ids[entrant.variant] ||
            !is_legal(problem, &entrant))
            continue;
        search_tell(&session->search, &entrant, column_time(row, 2));
        session->tried++;
        if (sqlite3_column_int(row, 4)) {
            session->holder = entrant;
            session->has_holder = true;
        }
    }
}

static int nearest_first(const void *a, const void *b)
{
    double difference = ((const timed_entrant *)a)->time_us - ((const timed_entrant *)b)->time_us;
    return (difference > 0) - (difference < 0);
}

/* What won at nearby shapes is likely to be good here, and is compiled already. */
static void hint_neighbours(session *session)
{
    const problem *problem = session->problem;
    const kernel *kernel = problem->kernel;
    store *store = session->tuning->store;
    timed_entrant *hints = NULL, hint;
    size_t count = 0;
    for (sqlite3_stmt *row = store_query(store, "neighbours", "itttt", problem->id, kernel->name,
                                         dtypes[kernel->dtype].name, problem->target->model,
                                         problem->target->backend);
         store_next(store, row);) {
        shape shape;
        if (!column_entrant(row, kernel, &hint.entrant) ||
            !search_contains(&session->search, &hint.entrant))
            continue;
        bool comparable = shape_parse(kernel, column_text(row, 2), &shape) == KTUNE_OK;
        hint.time_us = (comparable ? shape_distance(kernel, &shape, &problem->shape) : 8) +
                       2 * sqlite3_column_int(row, 3) - sqlite3_column_int(row, 4);
        APPEND(hints, count, hint);
    }
    if (count > 0)
        qsort(hints, count, sizeof *hints, nearest_first);
    for (size_t i = 0; i < count && session->search.hint_count <= NEIGHBOUR_HINTS; i++)
        search_hint(&session->search, &hints[i].entrant);
    free(hints);
}

static bool has_time_to_search(const tuning *tuning)
{
    return tuning->stage != STAGE_LEADERS && seconds_now() < tuning->slice_end;
}

static void give_hints(session *session)
{
    const problem *problem = session->problem;
    const variant *variants = problem->kernel->variants;
    candidate chosen;
    session->has_fallback = candidate_default(&chosen, problem->kernel, problem->target,
                                              &problem->shape, NULL) == KTUNE_OK;
    if (session->has_fallback) {
        session->fallback =
            (entrant){(size_t)(chosen.variant - variants), variant_default(chosen.variant)};
        double time_us;
        session->awaits_fallback =
            !find_trial(session->tuning->store, problem, &session->fallback, &time_us);
        if (session->awaits_fallback)
            search_hint(&session->search, &session->fallback);
    }
    const tuning *tuning = session->tuning;
    for (size_t i = 0; tuning->stage == STAGE_LEADERS && i < tuning->leader_count; i++)
        if (is_legal(problem, &tuning->leaders[i]))
            search_hint(&session->search, &tuning->leaders[i]);
    if (tuning->strategy != STRATEGY_AUTO || !has_time_to_search(tuning))
        return;
    hint_neighbours(session);
    for (size_t i = 0; i < problem->kernel->variant_count; i++) {
        entrant entrant = {i, variant_default(&variants[i])};
        if (search_contains(&session->search, &entrant))
            search_hint(&session->search, &entrant);
    }
}

/* A problem with no working config yet may run past its slice. Once it has one, a GPU moves on at
 * the slice's end; a CPU can't, since nothing may compile while it is timed. */
static void pace_crew(const session *session)
{
    const tuning *tuning = session->tuning;
    crew *crew = tuning->crew;
    bool has_result = session->search.result_count > 0, is_gpu = session->problem->target->is_gpu;
    crew->job.best_us = has_result ? session->search.results[0].time_us : INFINITY;
    crew->pause_at =
        has_result && is_gpu && !session->awaits_fallback ? tuning->slice_end : INFINITY;
    crew->stop_at = has_result && !is_gpu ? tuning->target_end : tuning->hard_end;
}

static void note_result(session *session, const entrant *entrant, double time_us)
{
    search_tell(&session->search, entrant, time_us);
    session->tried++;
    session->awaits_fallback &= !entrant_equal(entrant, &session->fallback);
    pace_crew(session);
    if (session->search.result_count > 0 && seconds_now() < session->halfway_at)
        session->halfway_us = session->search.results[0].time_us;
}

/* Another tuner on the same database may have tried a config meanwhile. */
static ktune_status next_config(void *state, entrant *out_entrant, bool *out_found)
{
    session *session = state;
    const tuning *tuning = session->tuning;
    double until = tuning->hard_end, time_us;
    if (session->search.result_count > 0 && !(session->awaits_fallback && session->asked == 0))
        until = fmin(tuning->slice_end,
                     until - 3 * LEAST_LAUNCHES * session->search.results[0].time_us * 1e-6);
    for (*out_found = false; session->asked < session->quota && seconds_now() < until;
         *out_found = false) {
        TRY(search_ask(&session->search, until, out_entrant, out_found));
        if (!*out_found || !find_trial(tuning->store, session->problem, out_entrant, &time_us)) {
            session->asked += *out_found;
            break;
        }
        if (tuning->stage != STAGE_LEADERS) {
            session->asked++;
            note_result(session, out_entrant, time_us);
        }
    }
    return store_status(tuning->store);
}

static ktune_status commit_trial(session *session, const entrant *entrant, const outcome *outcome)
{
    store *store = session->tuning->store;
    store_do(store, "begin", "");
    record_trial(store, session->problem, entrant, outcome);
    store_do(store, "commit", "");
    return store_status(store);
}

static ktune_status finish_trial(void *state, const entrant *entrant, const outcome *outcome)
{
    session *session = state;
    session->tuning->measured++;
    note_result(session, entrant, outcome->status == TRIAL_OK ? outcome->time_us : INFINITY);
    return commit_trial(session, entrant, outcome);
}

/* A terminal's line is redrawn. A log gets a line now and then. */
static void show_progress(session *session, bool last)
{
    tuning *tuning = session->tuning;
    const problem *problem = session->problem;
    bool terminal = isatty(STDERR_FILENO);
    double now = seconds_now();
    if (tuning->quiet || (!last && now - tuning->shown_at < (terminal ? 0.1 : 10)))
        return;
    tuning->shown_at = now;
    fprintf(stderr, "%s[%zu/%zu] %s %s on %s: %" PRIu64 " trials", terminal ? "\r\033[K" : "",
            tuning->position, tuning->total, problem->kernel->name, problem->text,
            problem->target->backend, session->tried);
    if (session->search.result_count > 0)
        fprintf(stderr, ", best %.1f us", session->search.results[0].time_us);
    if (isfinite(tuning->run_end))
        fprintf(stderr, ", at most %.0f s left", fmax(tuning->run_end - now, 0));
    fputs(last || !terminal ? "\n" : "", stderr);
}

static void tick(void *state)
{
    show_progress(state, false);
}

/* Where a search has covered a space, the configs that the device's limits removed are recorded
 * too, so that every config has a status. */
static void record_over_limit(session *session)
{
    store *store = session->tuning->store;
    store_do(store, "begin", "");
    for (const lane *lane = session->search.lanes;
         lane < session->search.lanes + session->search.lane_count; lane++) {
        for (size_t i = 0; lane->exhausted && i < lane->space.over_limit_count; i++) {
            entrant entrant = {lane->variant, lane->space.over_limit[i]};
            outcome outcome = {.status = TRIAL_OVER_LIMIT};
            is_legal(session->problem, &entrant);
            SET_TEXT(outcome.detail, "%s", ktune_last_error());
            record_trial(store, session->problem, &entrant, &outcome);
        }
    }
    store_do(store, "commit", "");
}

/* The config's index in the final, or NOT_SET if it does not work. */
static int enter(const session *session, final *final, const entrant *entrant)
{
    double time_us;
    find_trial(session->tuning->store, session->problem, entrant, &time_us);
    if (!isfinite(time_us))
        return NOT_SET;
    int index = 0;
    while (index < final->count && !entrant_equal(&final->entrants[index], entrant))
        index++;
    final->entrants[index] = *entrant;
    final->count += index == final->count;
    return index;
}

static void choose_finalists(const session *session, final *final)
{
    final->count = 0;
    final->default_index =
        session->has_fallback ? enter(session, final, &session->fallback) : NOT_SET;
    final->holder_index = session->has_holder ? enter(session, final, &session->holder) : NOT_SET;
    double limit = INFINITY;
    for (size_t i = 0, entered = 0; i < session->search.result_count && entered < CHALLENGERS;
         i++) {
        const timed_entrant *result = &session->search.results[i];
        double cost = LEAST_LAUNCHES * result->time_us * 1e-6 * (final->count + 2);
        if (result->time_us > limit ||
            (entered > 0 && seconds_now() + cost > session->tuning->run_end))
            break;
        if (enter(session, final, &result->entrant) != NOT_SET && entered++ == 0)
            limit = CHALLENGER_MARGIN * result->time_us;
    }
}

/* A finalist that fails now loses its place, and the final is held again without it. */
static ktune_status hold_final(session *session, double seconds)
{
    static reply reply;
    crew *crew = session->tuning->crew;
    store *store = session->tuning->store;
    final *final = &crew->job.final;
    crew->job.kind = JOB_FINAL;
    final->seconds = seconds;
    for (choose_finalists(session, final); final->count > 0; choose_finalists(session, final)) {
        TRY(worker_ask(&crew->workers[0], &crew->job, &reply));
        if (reply.outcome.status != TRIAL_OK) {
            TRY(commit_trial(
                session,
                &final->entrants[(unsigned)crew->workers[0].entrant % (unsigned) final->count],
                &reply.outcome));
            continue;
        }
        record_decision(store, session->problem, session->spaces, session->tried,
                        &final->entrants[reply.final.winner], &reply.final);
        break;
    }
    return store_status(store);
}

static ktune_status search_and_decide(session *session)
{
    tuning *tuning = session->tuning;
    const problem *problem = session->problem;
    double started = seconds_now();
    session->halfway_at = (started + tuning->slice_end) / 2;
    TRY(search_create(problem->kernel, problem->target, &problem->shape,
                      tuning->stage == STAGE_LEADERS ? 0 : tuning->variants, tuning->strategy,
                      tuning->seed, &session->search));
    store_do(tuning->store, "forget_timeouts", "id", problem->id, problem->timeout);
    resume(session);
    give_hints(session);
    session->quota = tuning->evals - min_u64(tuning->evals, session->tried);

    job *job = &tuning->crew->job;
    job_set_kernel(job, problem->kernel);
    job->kind = JOB_TRIAL;
    job->shape = problem->shape;
    job->cold = problem->cold;
    pace_crew(session);
    ktune_status status = crew_run(tuning->crew, &(feed){session, next_config, finish_trial, tick});
    show_progress(session, tuning->stage == STAGE_FINAL);
    if (status != KTUNE_OK || interrupted() || tuning->stage != STAGE_FINAL)
        return status;
    record_over_limit(session);
    if (!store_do(tuning->store, "was_decided", "iti", problem->id, session->spaces,
                  (int64_t)session->tried))
        TRY(hold_final(
            session, fmin(tuning->most_final_seconds, fmax(tuning->slice_end - started, 0.5) / 6)));
    if (session->tried > 0)
        store_do(tuning->store, "add_search", "itt", problem->id, session->spaces,
                 tuning->settings);
    return KTUNE_OK;
}

/* A search that was still improving, or had hardly begun, is likely to improve further. */
static double promise_of(const session *session)
{
    const double least = 0.02, most = 0.2;
    const search *search = &session->search;
    bool open = false;
    for (size_t i = 0; i < search->lane_count; i++)
        open |= !search->lanes[i].exhausted;
    if (!open || search->result_count == 0 || session->halfway_us == 0)
        return open ? most : 0;
    return fmin(least + 1 - search->results[0].time_us / session->halfway_us, most);
}

uint64_t tune_count_trials(tuning *tuning, const problem *problem)
{
    session session = {.tuning = tuning, .problem = problem};
    resume(&session);
    search_free(&session.search);
    return session.tried;
}

ktune_status tune_problem(tuning *tuning, const problem *problem, double *out_promise)
{
    session session = {.tuning = tuning, .problem = problem};
    name_spaces(&session);
    ktune_status status = KTUNE_OK;
    if (tuning->more || !store_do(tuning->store, "was_searched", "itt", problem->id, session.spaces,
                                  tuning->settings))
        status = search_and_decide(&session);
    *out_promise = promise_of(&session);
    search_free(&session.search);
    if (status == KTUNE_OK && !interrupted() && tuning->stage == STAGE_FINAL)
        use_decision(tuning->store, problem, session.spaces);
    return status == KTUNE_OK ? store_status(tuning->store) : status;
}
