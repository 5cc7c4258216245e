#include "tuner/schedule/session.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "tuner/manifest/fingerprint.h"
#include "tuner/schedule/incumbent.h"
#include "tuner/support/memory.h"
#include "tuner/worker/turns.h"

enum { NEIGHBOUR_HINTS = 12 };

/* What a pool's callbacks get. */
typedef struct pool_context {
    session *session;
    worker_pool *pool;
} pool_context;

static void resume(session *session)
{
    const problem *problem = session->problem;
    store *store = session->tuning->store;
    for (sqlite3_stmt *row = store_query(store, "trials_of_problem", problem->id);
         store_next(store, row);) {
        entrant entrant;
        if (!column_entrant(row, problem->kernel, &entrant) ||
            sqlite3_column_int64(row, 3) != problem->variant_ids[entrant.variant] ||
            !problem_allows(problem, &entrant))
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
    for (sqlite3_stmt *row =
             store_query(store, "neighbours", problem->id, kernel->name, dtypes[kernel->dtype].name,
                         problem->target->model, problem->target->backend);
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

static bool has_time_to_search(const step *step)
{
    return step->stage != STAGE_LEADERS && seconds_now() < step->slice_end;
}

static bool hint_if_untried(session *session, const entrant *entrant)
{
    double time_us;
    if (find_trial(session->tuning->store, session->problem, entrant, &time_us))
        return false;
    search_hint(&session->search, entrant);
    return true;
}

static void give_hints(session *session)
{
    const problem *problem = session->problem;
    const variant *variants = problem->kernel->variants;
    candidate chosen;
    const tuning *tuning = session->tuning;
    session->has_fallback =
        candidate_default(&chosen, problem->kernel, problem->target, &problem->shape, NULL,
                          &session->fallback) == KTUNE_OK;
    session->awaits_fallback =
        session->has_fallback && hint_if_untried(session, &session->fallback);
    if (!session->has_holder && tuning->table)
        session->has_holder = find_incumbent(tuning->table, !tuning->without_shipped_tables,
                                             problem, &session->holder);
    session->awaits_holder = session->has_holder && hint_if_untried(session, &session->holder);
    session->awaited = session->search.hint_count;
    const step *step = session->step;
    for (size_t i = 0; step->stage == STAGE_LEADERS && i < step->leader_count; i++)
        if (problem_allows(problem, &step->leaders[i]))
            search_hint(&session->search, &step->leaders[i]);
    if (session->tuning->strategy != STRATEGY_AUTO || !has_time_to_search(step))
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
static void pace_pool(const pool_context *pool_context)
{
    const session *session = pool_context->session;
    const step *step = session->step;
    worker_pool *pool = pool_context->pool;
    bool has_result = session->search.result_count > 0, is_gpu = session->problem->target->is_gpu;
    pool->job.best_us = has_result ? session->search.results[0].time_us : INFINITY;
    pool->pause_at = has_result && is_gpu && !session->awaits_fallback && !session->awaits_holder
                         ? step->slice_end
                         : INFINITY;
    pool->stop_at = has_result && !is_gpu ? step->target_end : session->tuning->hard_end;
}

static void note_result(const pool_context *pool_context, const entrant *entrant, double time_us)
{
    session *session = pool_context->session;
    search_tell(&session->search, entrant, time_us);
    session->tried++;
    session->awaits_fallback &= !entrant_equal(entrant, &session->fallback);
    session->awaits_holder &= !entrant_equal(entrant, &session->holder);
    pace_pool(pool_context);
    if (session->search.result_count > 0 && seconds_now() < session->halfway_at)
        session->halfway_us = session->search.results[0].time_us;
}

/* Another tuner on the same database may have tried a config meanwhile. */
static ktune_status next_config(void *state, entrant *out_entrant, bool *out_found)
{
    session *session = ((const pool_context *)state)->session;
    const tuning *tuning = session->tuning;
    double until = tuning->hard_end, time_us;
    if (session->search.result_count > 0 && session->asked >= session->awaited)
        until = fmin(session->step->slice_end,
                     until - 3 * LEAST_LAUNCHES * session->search.results[0].time_us * 1e-6);
    /* The model takes milliseconds, for which other devices may be kept waiting. */
    session->search.spares = turn_queue_length();
    for (*out_found = false; session->asked < session->quota && seconds_now() < until;
         *out_found = false) {
        TRY(search_ask(&session->search, until, out_entrant, out_found));
        if (!*out_found || !find_trial(tuning->store, session->problem, out_entrant, &time_us)) {
            session->asked += *out_found;
            break;
        }
        if (session->step->stage != STAGE_LEADERS) {
            session->asked++;
            note_result(state, out_entrant, time_us);
        }
    }
    session->is_dry |= !*out_found;
    return store_status(tuning->store);
}

/* A pool takes no more than its share of what is left, so that all end at about the same time. */
static bool has_room(void *state, size_t under_way)
{
    const session *session = ((const pool_context *)state)->session;
    double left = fmin((double)(session->quota - session->asked), search_left(&session->search));
    size_t sharers = session->step->sharers;
    return sharers <= 1 || under_way < 2 || (double)(under_way * sharers) < left;
}

/* A commit waits for the disk, so trials that end at about the same time share one. */
ktune_status commit_trial(store *store, const trial *trial)
{
    static const struct trial **unsaved;
    static size_t count;
    APPEND(unsaved, count, trial);
    turn_pass();
    if (count == 0)
        return store_status(store);
    store_do(store, "begin");
    for (size_t i = 0; i < count; i++)
        record_trial(store, unsaved[i]);
    store_do(store, "commit");
    count = 0;
    return store_status(store);
}

static ktune_status finish_trial(void *state, const entrant *entrant, const outcome *outcome)
{
    const pool_context *pool_context = state;
    session *session = pool_context->session;
    tuning *tuning = session->tuning;
    tuning->measured++;
    note_result(pool_context, entrant, outcome->status == TRIAL_OK ? outcome->time_us : INFINITY);
    if (outcome->is_machines) {
        session->is_disturbed = true;
        if (tuning->unstored++ == 0)
            tuning->first_unstored = keep_format("%.600s", outcome->detail);
        return KTUNE_OK;
    }
    return commit_trial(session->tuning->store,
                        &(trial){session->problem, &pool_context->pool->job.target,
                                 pool_context->pool->host_name, entrant, outcome});
}

static size_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* A line that wraps can't be redrawn, so the problem's name gives way to the figures. */
static void redraw(const char *name, const char *figures)
{
    size_t width = terminal_width() - 1, room = width - min_u64(strlen(figures) + 3, width);
    bool fits = strlen(name) + strlen(figures) <= width;
    while (!fits && room > 0 && (name[room] & 0xC0) == 0x80) /* not within a character */
        room--;
    char line[MAX_PAIRS_TEXT];
    SET_TEXT(line, "%.*s%s%s", (int)(fits ? strlen(name) : room), name, fits ? "" : "...", figures);
    fprintf(stderr, "\r\033[K%.*s", (int)width, line);
}

/* A terminal's line is redrawn. A log gets a line now and then. */
static void show_progress(session *session, bool last)
{
    tuning *tuning = session->tuning;
    const problem *problem = session->problem;
    bool terminal = isatty(STDERR_FILENO);
    double now = seconds_now();
    char name[MAX_PAIRS_TEXT], figures[2 * MAX_NAME];
    if (tuning->quiet || (!last && now - tuning->shown_at < (terminal ? 0.1 : 10)))
        return;
    tuning->shown_at = now;
    SET_TEXT(name, "[%zu/%zu] %s %s", problem->position + 1, tuning->total, problem->kernel->name,
             problem->text);
    SET_TEXT(figures, " on %s%s%s: %" PRIu64 " trials",
             tuning->names_models ? problem->target->model : "", tuning->names_models ? ", " : "",
             problem->target->backend, session->tried);
    if (session->search.result_count > 0)
        text_append(figures, sizeof figures, ", best %.1f us", session->search.results[0].time_us);
    if (isfinite(tuning->run_end))
        text_append(figures, sizeof figures, ", at most %.0f s left",
                    fmax(tuning->run_end - now, 0));
    if (terminal && !last)
        redraw(name, figures);
    else
        fprintf(stderr, "%s%s%s\n", terminal ? "\r\033[K" : "", name, figures);
}

/* Another pool's results may have changed the pace. */
static void tick(void *state)
{
    pace_pool(state);
    show_progress(((const pool_context *)state)->session, false);
}

/* Where a search has covered a space, the configs that the device's limits removed are recorded
 * too, so that every config has a status. */
static void record_over_limit(session *session, const worker_pool *pool)
{
    store *store = session->tuning->store;
    store_do(store, "begin");
    for (const subsearch *subsearch = session->search.subsearches;
         subsearch < session->search.subsearches + session->search.subsearch_count; subsearch++) {
        for (size_t i = 0; subsearch->exhausted && i < subsearch->space.over_limit_count; i++) {
            entrant entrant = {subsearch->variant, subsearch->space.over_limit[i]};
            outcome outcome = {.status = TRIAL_OVER_LIMIT};
            problem_allows(session->problem, &entrant);
            SET_TEXT(outcome.detail, "%s", ktune_last_error());
            record_trial(store, &(trial){session->problem, &pool->job.target, pool->host_name,
                                         &entrant, &outcome});
        }
    }
    store_do(store, "commit");
}

/* Each objective has its own decisions. */
static void name_spaces(session *session)
{
    SET_TEXT(session->spaces, "%016" PRIx64 "%s", hash_spaces(session->problem->kernel),
             session->tuning->by_energy ? " energy" : "");
}

ktune_status session_open(tuning *tuning, const step *step, session *out_session)
{
    const problem *problem = step->problem;
    session *session = out_session;
    *session = (struct session){
        .tuning = tuning, .step = step, .problem = problem, .started = seconds_now()};
    name_spaces(session);
    session->is_dry = session->was_searched =
        !tuning->more &&
        store_do(tuning->store, "was_searched", problem->id, session->spaces, tuning->settings);
    if (session->was_searched)
        return KTUNE_OK;
    session->halfway_at = (session->started + step->slice_end) / 2;
    TRY(search_create(problem->kernel, problem->target, &problem->shape,
                      step->stage == STAGE_LEADERS ? 0 : step->variants, tuning->strategy,
                      tuning->seed, &session->search));
    store_do(tuning->store, "forget_doubtful_failures", problem->id, problem->timeout,
             (int64_t)CHECKER_VERSION);
    resume(session);
    give_hints(session);
    session->quota = max_u64(step->evals - min_u64(step->evals, session->tried), session->awaited);
    return store_status(tuning->store);
}

void session_free(session *session)
{
    search_free(&session->search);
}

ktune_status session_work(session *session, worker_pool *pool)
{
    pool_context pool_context = {session, pool};
    job *job = &pool->job;
    job_set_kernel(job, session->problem->kernel);
    job->kind = JOB_TRIAL;
    job->setting = (setting){session->problem->shape};
    job->cache = session->problem->cache;
    pace_pool(&pool_context);
    ktune_status status =
        session->is_dry ? KTUNE_OK
                        : worker_pool_run(pool, &(config_source){&pool_context, next_config,
                                                                 finish_trial, tick, has_room});
    session->is_dry = true;
    return status;
}

static ktune_status decide(session *session, worker_pool *pool)
{
    const tuning *tuning = session->tuning;
    const step *step = session->step;
    int64_t id = session->problem->id;
    record_over_limit(session, pool);
    if (!store_do(tuning->store, "was_decided", id, session->spaces, (int64_t)session->tried))
        TRY(hold_final(
            session, pool,
            fmin(step->most_final_seconds, fmax(step->slice_end - session->started, 0.5) / 6)));
    if (session->tried > 0 && !session->is_disturbed)
        store_do(tuning->store, "add_search", id, session->spaces, tuning->settings);
    return KTUNE_OK;
}

ktune_status session_conclude(session *session, worker_pool *pool)
{
    bool is_last = session->step->stage == STAGE_FINAL;
    if (!session->was_searched)
        show_progress(session, is_last);
    if (!is_last || interrupted())
        return KTUNE_OK;
    if (!session->was_searched)
        TRY(decide(session, pool));
    use_decision(session->tuning->store, session->problem, session->spaces);
    return store_status(session->tuning->store);
}

ktune_status tune_decide_again(tuning *tuning, const problem *problem, worker_pool *pool)
{
    const double seconds = 0.25;
    step step = {.problem = problem, .stage = STAGE_LEADERS};
    session session = {.tuning = tuning, .step = &step, .problem = problem};
    name_spaces(&session);
    resume(&session);
    give_hints(&session);
    ktune_status status = hold_final(&session, pool, seconds);
    if (status == KTUNE_OK)
        use_decision(tuning->store, problem, session.spaces);
    session_free(&session);
    return status;
}

/* A search that was still improving, or had hardly begun, is likely to improve further. */
double session_promise(const session *session)
{
    const double least = 0.02, most = MOST_PROMISE;
    const search *search = &session->search;
    bool open = false;
    for (size_t i = 0; i < search->subsearch_count; i++)
        open |= !search->subsearches[i].exhausted;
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
