/* Chooses a problem's finalists, and has them timed again on one device. */
#include <math.h>

#include "tuner/schedule/session.h"
#include "tuner/verify/selectable.h"
#include "tuner/verify/winner.h"

/* Cards of one model differ in speed, so a fast card's trials may fill the first places. The best
 * of each other card is therefore a challenger too, within a wider margin. */
enum { FASTEST = 8, MOST_CHALLENGERS = 40 };
#define FASTEST_MARGIN 1.25
#define CARD_MARGIN 2
#define ENERGY_MARGIN 2 /* a slower config can draw less power */

/* A final that is this much slower than its winner's own trial was disturbed by other load. */
#define DISTURBED_FACTOR 2.5
#define DISTURBED_LEAST_US 5
enum { MOST_DISTURBED_FINALS = 3 };

/* The default and the previous winner come first, and are never in a heat. */
typedef struct field {
    const session *session;
    entrant entrants[2 + MOST_CHALLENGERS];
    int count, default_index, holder_index;
} field;

/* The config's index in the field, or NOT_SET if it does not work. */
static int enter(field *field, const entrant *entrant)
{
    double time_us;
    find_trial(field->session->tuning->store, field->session->problem, entrant, &time_us);
    if (!isfinite(time_us))
        return NOT_SET;
    int index = 0;
    while (index < field->count && !entrant_equal(&field->entrants[index], entrant))
        index++;
    field->entrants[index] = *entrant;
    field->count += index == field->count;
    return index;
}

static bool has_time_for(const field *field, double time_us)
{
    double cost = LEAST_LAUNCHES * time_us * 1e-6 * (field->count + 2);
    const session *session = field->session;
    return seconds_now() + cost <= session->tuning->run_end &&
           (!session->tuning->by_energy ||
            (field->count + 1) * ENERGY_SECONDS <= session->step->energy_seconds);
}

/* Gives the time of the first. */
static double enter_fastest(field *field)
{
    const search *search = &field->session->search;
    double best_us = INFINITY,
           margin = field->session->tuning->by_energy ? ENERGY_MARGIN : FASTEST_MARGIN;
    for (size_t i = 0, entered = 0; i < search->result_count && entered < FASTEST; i++) {
        const timed_entrant *result = &search->results[i];
        if (result->time_us > margin * best_us ||
            (entered > 0 && !has_time_for(field, result->time_us)))
            break;
        if (enter(field, &result->entrant) != NOT_SET && entered++ == 0)
            best_us = result->time_us;
    }
    return best_us;
}

static void enter_best_of_each_card(field *field, double best_us)
{
    const problem *problem = field->session->problem;
    store *store = field->session->tuning->store;
    for (sqlite3_stmt *row = store_query(store, "best_of_each_card", problem->id);
         store_next(store, row);) {
        entrant entrant;
        double time_us = column_time(row, 2);
        if (field->count < (int)COUNT_OF(field->entrants) && time_us <= CARD_MARGIN * best_us &&
            has_time_for(field, time_us) && column_entrant(row, problem->kernel, &entrant) &&
            problem_allows(problem, &entrant))
            enter(field, &entrant);
    }
}

static bool choose_field(const session *session, field *out_field)
{
    field *field = out_field;
    *field = (struct field){.session = session};
    field->default_index = session->has_fallback ? enter(field, &session->fallback) : NOT_SET;
    field->holder_index = session->has_holder ? enter(field, &session->holder) : NOT_SET;
    enter_best_of_each_card(field, enter_fastest(field));
    return field->count > 0;
}

/* Another node may have compiled them, and the worker that times would take them one by one. */
static ktune_status compile_field(const field *field, worker_pool *pool)
{
    const problem *problem = field->session->problem;
    placed_entrant configs[COUNT_OF(field->entrants)];
    for (int i = 0; i < field->count; i++)
        configs[i] = (placed_entrant){field->entrants[i], problem->shape};
    return worker_pool_compile(pool, problem->kernel, configs, (size_t)field->count,
                               field->session->tuning->run_end, &(size_t){0});
}

/* Races the entrants from `first` on. One that fails is recorded so, and nobody wins. */
static ktune_status race(const field *field, int first, double seconds, worker_pool *pool,
                         reply *out_reply)
{
    final *final = &pool->job.final;
    const problem *problem = field->session->problem;
    job_set_kernel(&pool->job, problem->kernel);
    pool->job.kind = JOB_FINAL;
    pool->job.setting = (setting){problem->shape};
    pool->job.cache = problem->cache;
    *final = (struct final){.count = field->count - first,
                            .default_index = first ? NOT_SET : field->default_index,
                            .holder_index = first ? NOT_SET : field->holder_index,
                            .seconds = seconds,
                            .by_energy = field->session->tuning->by_energy};
    memcpy(final->entrants, &field->entrants[first], (size_t) final->count * sizeof(entrant));
    TRY(worker_pool_ask(pool, &pool->job, out_reply));
    if (out_reply->outcome.is_machines)
        return fail(KTUNE_DRIVER_ERROR, "the final could not be held: %s",
                    out_reply->outcome.detail);
    if (out_reply->outcome.status == TRIAL_OK)
        return final->by_energy
                   ? record_joules(field->session->tuning->store, problem, final, &out_reply->final)
                   : KTUNE_OK;
    const entrant *failed =
        &final->entrants[(unsigned)pool->workers[0].entrant % (unsigned) final->count];
    return commit_trial(field->session->tuning->store,
                        &(trial){field->session->problem, &pool->job.target, pool->host_name,
                                 failed, &out_reply->outcome});
}

/* Where the field is too large, the last of it race in heats for one place. */
static ktune_status race_field(field *field, double seconds, worker_pool *pool, reply *out_reply)
{
    int heats = (field->count - 2) / (MAX_FINALISTS - 1);
    seconds /= heats > 0 ? heats + 1 : 1;
    while (field->count > MAX_FINALISTS) {
        int first = (int)fmax(field->count - MAX_FINALISTS, MAX_FINALISTS - 1);
        TRY(race(field, first, seconds, pool, out_reply));
        if (out_reply->outcome.status != TRIAL_OK)
            return KTUNE_OK;
        field->entrants[first] = field->entrants[first + out_reply->final.winner];
        field->count = first + 1;
    }
    return race(field, 0, seconds, pool, out_reply);
}

/* The winner's trial time if the final was disturbed, and else 0. */
static double undisturbed_us(const session *session, const worker_pool *pool, const entrant *winner,
                             double final_us)
{
    double trial_us, factor = DISTURBED_FACTOR * (pool->job.is_one_of_several ? CARD_MARGIN : 1);
    find_trial(session->tuning->store, session->problem, winner, &trial_us);
    return final_us > factor * trial_us + DISTURBED_LEAST_US ? trial_us : 0;
}

/* The rounds were interleaved, so their ratios still hold. The next run holds this final again. */
static void discard_times(session *session, double trial_us, final_result *result)
{
    const problem *problem = session->problem;
    fprintf(
        stderr,
        "warning: %s %s on %s: the final ran %.1f times slower than its winner's trial, as under "
        "other load, so the trial's time is stored\n",
        problem->kernel->name, problem->text, problem->target->backend, result->time_us / trial_us);
    result->default_time_us *= trial_us / result->time_us;
    result->time_us = trial_us;
    session->is_disturbed = true;
}

/* Whether the winner stands, and the default that it was set against. */
static ktune_status confirm(const field *field, worker_pool *pool, int winner, double seconds,
                            bool is_first, bool *out_stands)
{
    const session *session = field->session;
    tuning *tuning = session->tuning;
    double started = seconds_now(), default_us = 0;
    ktune_status status = check_winner(
        tuning->store, session->problem, pool, &field->entrants[winner], session->search.results,
        is_first ? session->search.result_count : 0, seconds, out_stands);
    tuning->checking_seconds += seconds_now() - started;
    if (field->default_index != NOT_SET)
        find_trial(tuning->store, session->problem, &session->fallback, &default_us);
    *out_stands &= isfinite(default_us);
    return status;
}

/* A finalist that fails now loses its place, and the final is held again without it. */
ktune_status hold_final(session *session, worker_pool *pool, double seconds)
{
    store *store = session->tuning->store;
    field field;
    reply reply;
    int disturbed = 0, checked = 0;
    TRY(check_majority(store, session->problem, pool));
    if (session->problem->target->is_gpu) /* nothing may compile while a CPU is timed */
        TRY(compile_edges_ahead(store, session->problem, pool, session->search.results,
                                session->search.result_count));
    for (bool stands = false; !stands && choose_field(session, &field);) {
        if (pool->job.is_one_of_several)
            TRY(compile_field(&field, pool));
        TRY(race_field(&field, seconds, pool, &reply));
        if (reply.outcome.status != TRIAL_OK)
            continue;
        const entrant *winner = &field.entrants[reply.final.winner];
        double trial_us = undisturbed_us(session, pool, winner, reply.final.time_us);
        if (trial_us > 0 && ++disturbed < MOST_DISTURBED_FINALS &&
            seconds_now() < session->tuning->run_end)
            continue;

        TRY(confirm(&field, pool, reply.final.winner, seconds, checked++ == 0, &stands));
        if (stands && trial_us > 0)
            discard_times(session, trial_us, &reply.final);
        if (stands)
            record_decision(store, session->problem, session->spaces,
                            trial_us > 0 ? 0 : session->tried, winner, &reply.final);
    }
    return store_status(store);
}
