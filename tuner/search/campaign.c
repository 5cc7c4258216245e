#include "tuner/search/campaign.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"
#include "tuner/search/settle.h"
#include "tuner/search/tour.h"
#include "tuner/support/memory.h"

#define FINAL_SECONDS_EACH 0.1
/* Of the time, for the check at edge shapes. */
#define SETTLING_SHARE 0.11

/* The shares are of the time that is left at the stage's start, and of the evals. */
static const struct stage {
    stage_kind kind;
    double time_share, evals_share;
    size_t most_leaders;
} stages[] = {{STAGE_SEARCH, 0.3, 0.6},
              {STAGE_LEADERS, 0.5, 0.8, MAX_COVER / 2},
              {STAGE_SEARCH, 0.35, 0.9},
              {STAGE_LEADERS, 0.9, 1, MAX_COVER}},
  last_stage = {STAGE_FINAL, 1, 1};

/* A stop for each entry. None has a claim yet. */
static stop *plan_stops(const campaign *campaign, const struct stage *stage)
{
    stop *stops = must(calloc(campaign->count, sizeof *stops));
    for (size_t i = 0; i < campaign->count; i++) {
        const campaign_entry *entry = &campaign->entries[i];
        stops[i].visit =
            (visit){.problem = &entry->problem,
                    .stage = stage->kind,
                    .variants = entry->variants,
                    .evals = campaign->evals > INT64_MAX
                                 ? UINT64_MAX
                                 : entry->earlier +
                                       (uint64_t)ceil(stage->evals_share * (double)campaign->evals),
                    .target_end = campaign->end};
    }
    return stops;
}

static ktune_status note_visit(void *state, size_t index, const session *session,
                               ktune_status status)
{
    campaign *campaign = state;
    campaign_entry *entry = &campaign->entries[index];
    if (session->visit->stage == STAGE_SEARCH)
        entry->promise = session_promise(session);
    if (session->search.result_count > 0)
        entry->us = session->search.results[0].time_us;
    entry->status = status;
    entry->message = status == KTUNE_OK ? NULL : keep_format("%s", ktune_last_error());
    /* A problem that can't be tuned does not stop the others. Only the database's failure does. */
    return store_status(campaign->tuning->store);
}

/* Frees the stops. */
static ktune_status go_on_tour(campaign *campaign, stop *stops, double end)
{
    ktune_status status = tour_run(&(tour){campaign->tuning, campaign->crews, campaign->crew_count,
                                           stops, campaign->count, end, note_visit, campaign});
    free(stops);
    return status;
}

static double importance_of(const campaign *campaign, size_t index)
{
    const campaign_entry *entry = &campaign->entries[index];
    return campaign->has_weights ? entry->problem.weight * entry->us : 1;
}

/* Half of the time goes by the claims, and the other half in equal parts. */
static void add_equal_shares(const campaign *campaign, stop *stops)
{
    double total = 0, claimants = 0;
    for (size_t i = 0; i < campaign->count; i++) {
        total += stops[i].claim;
        claimants += stops[i].claim > 0;
    }
    for (size_t i = 0; i < campaign->count; i++)
        stops[i].claim += stops[i].claim > 0 ? total / claimants : 0;
}

/* Time goes mostly to the shapes that cost the program most and were still improving. */
static void claim_by_promise(const campaign *campaign, stop *stops)
{
    for (size_t i = 0; i < campaign->count; i++) {
        double promise = campaign->entries[i].promise;
        stops[i].claim = fmax(promise >= 0 ? promise : campaign->has_weights * MOST_PROMISE, 1e-9) *
                         importance_of(campaign, i);
    }
}

static void note_searched(const campaign *campaign, const problem *searched, double *distances)
{
    for (size_t i = 0; i < campaign->count; i++) {
        const problem *other = &campaign->entries[i].problem;
        if (other->kernel == searched->kernel)
            distances[i] =
                fmin(distances[i], shape_distance(other->kernel, &other->shape, &searched->shape));
    }
}

/* A costly shape may be searched again, even though others have not been. */
static double need_of(const campaign *campaign, const stop *stops, const double *distances,
                      size_t index)
{
    double again = campaign->has_weights && campaign->entries[index].promise > 0;
    return stops[index].claim > 0 ? -1
                                  : (distances[index] + again) * importance_of(campaign, index);
}

/* Where there is time to search only some shapes, takes those that are furthest from any that has
 * been searched. */
static void claim_by_spread(const campaign *campaign, size_t wanted, stop *stops)
{
    const campaign_entry *entries = campaign->entries;
    double *distances = must(calloc(campaign->count, sizeof *distances));
    double usual = 0; /* trials of earlier runs; a shape that they searched has many more */
    for (size_t i = 0; i < campaign->count; i++) {
        usual += (double)entries[i].earlier / (double)campaign->count;
        distances[i] = 100;
    }
    for (size_t i = 0; i < campaign->count; i++)
        if (entries[i].promise >= 0 || (double)entries[i].earlier > usual)
            note_searched(campaign, &entries[i].problem, distances);
    for (; wanted > 0; wanted--) {
        size_t far = 0;
        for (size_t i = 1; i < campaign->count; i++)
            if (need_of(campaign, stops, distances, i) > need_of(campaign, stops, distances, far))
                far = i;
        stops[far].claim = importance_of(campaign, far);
        note_searched(campaign, &entries[far].problem, distances);
    }
    free(distances);
}

static ktune_status search_some(campaign *campaign, const struct stage *stage, double end)
{
    stop *stops = plan_stops(campaign, stage);
    double crews = (double)campaign->crew_count;
    double affordable = fmax(crews * (end - seconds_now()) / LEAST_SEARCH_SECONDS, fmax(crews, 4));
    if (stage->kind == STAGE_SEARCH && affordable < (double)campaign->count)
        claim_by_spread(campaign, (size_t)affordable, stops);
    else
        claim_by_promise(campaign, stops);
    add_equal_shares(campaign, stops);
    return go_on_tour(campaign, stops, end);
}

/* A config that is far behind at the nearest shape, whose calls are long, would only waste time. */
static bool is_hopeless(const timings *timings, const problem *problem, size_t config)
{
    const double long_us = 300, far_behind = 4, near = 5;
    double least = near, us = 0, best_us = 0;
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++) {
        double distance = shape_distance(problem->kernel, &shape->shape, &problem->shape);
        if (distance < least && isfinite(timed_shape_us(shape, config))) {
            least = distance;
            us = timed_shape_us(shape, config);
            best_us = shape->best_us;
        }
    }
    return best_us > long_us && us > far_behind * best_us;
}

/* Times some leaders at `count` entries from `first` on. */
static ktune_status time_batch(campaign *campaign, const campaign_entry *first, size_t count,
                               const struct stage *stage, const timings *timings,
                               const size_t *leaders, size_t leader_count, double end)
{
    stop *stops = plan_stops(campaign, stage);
    entrant *entrants = must(calloc(count * leader_count, sizeof *entrants)), *next = entrants;
    for (const campaign_entry *entry = first; entry < first + count; entry++) {
        stop *stop = &stops[entry - campaign->entries];
        stop->claim = 1;
        stop->visit.leaders = next;
        for (size_t i = 0; i < leader_count; i++) {
            const entrant *entrant = &timings->configs[leaders[i]].entrant;
            if ((entry->variants >> entrant->variant & 1) &&
                !is_hopeless(timings, &entry->problem, leaders[i]))
                next[stop->visit.leader_count++] = *entrant;
        }
        next += stop->visit.leader_count;
    }
    ktune_status status = go_on_tour(campaign, stops, end);
    free(entrants);
    return status;
}

static void drop_timed(const campaign_entry *first, const timings *timings, cover *leaders)
{
    size_t kept = 0;
    for (size_t i = 0; i < leaders->count; i++) {
        bool timed = false;
        for (size_t j = 0; j < min_u64(first->led_count, MAX_COVER); j++)
            timed |= first->led[j] == timings->configs[leaders->configs[i]].key;
        if (!timed)
            leaders->configs[kept++] = leaders->configs[i];
    }
    leaders->count = kept;
}

/* A first few tell how many more can be timed at every shape before the time runs out. */
static ktune_status time_leaders(campaign *campaign, campaign_entry *first, size_t count,
                                 const struct stage *stage, double end)
{
    enum { FIRST_BATCH = 8 };
    const problem *problem = &first->problem;
    timings timings;
    ktune_status status =
        timings_load(campaign->tuning->store, problem->target_id, problem->target, problem->kernel,
                     problem->cold ? "cold" : "warm", true, &timings);
    timings.is_hopeful = true;
    cover leaders = cover_leaders(&timings, stage->most_leaders);
    drop_timed(first, &timings, &leaders);
    double seconds_each = 0;
    for (size_t done = 0, batch; done < leaders.count; done += batch) {
        double started = seconds_now();
        batch = (size_t)fmin((double)min_u64(done ? MAX_COVER : FIRST_BATCH, leaders.count - done),
                             fmax(end - started, 0) / (seconds_each + 1e-9));
        if (batch == 0 || status != KTUNE_OK || interrupted())
            break;
        status =
            time_batch(campaign, first, count, stage, &timings, &leaders.configs[done], batch, end);
        seconds_each = (seconds_now() - started) / (double)batch;
        for (size_t i = done; i < done + batch; i++)
            first->led[first->led_count++ % MAX_COVER] = timings.configs[leaders.configs[i]].key;
    }
    timings_free(&timings);
    return status;
}

/* The entries from `first` on that are of one kernel. */
static size_t count_of_kernel(const campaign *campaign, size_t first)
{
    const campaign_entry *entries = campaign->entries;
    size_t count = 1;
    while (first + count < campaign->count &&
           entries[first + count].problem.kernel == entries[first].problem.kernel)
        count++;
    return count;
}

static ktune_status time_all_leaders(campaign *campaign, const struct stage *stage, double end)
{
    campaign_entry *entries = campaign->entries;
    for (size_t first = 0, count; first < campaign->count; first += count) {
        count = count_of_kernel(campaign, first);
        double now = seconds_now(), share = (double)count / (double)(campaign->count - first);
        if (count > 1)
            TRY(time_leaders(campaign, &entries[first], count, stage, now + share * (end - now)));
    }
    return KTUNE_OK;
}

static ktune_status run_stages(campaign *campaign)
{
    tuning *tuning = campaign->tuning;
    for (campaign_entry *entry = campaign->entries; entry < campaign->entries + campaign->count;
         entry++) {
        entry->promise = -1;
        entry->us =
            guess_duration_us(entry->problem.kernel, entry->problem.target, &entry->problem.shape);
        campaign->has_weights |= entry->problem.weight != 1;
        entry->earlier = tuning->more ? tune_count_trials(tuning, &entry->problem) : 0;
    }
    /* The other strategies keep to their own order. */
    bool staged = campaign->count > 1 && tuning->strategy == STRATEGY_AUTO;
    double finals =
        fmin(FINAL_SECONDS_EACH * (double)divide_up(campaign->count, campaign->crew_count),
             (campaign->end - seconds_now()) / 4);
    for (const struct stage *stage = stages; staged && stage < stages + COUNT_OF(stages); stage++) {
        double now = seconds_now(), end = now + stage->time_share * (campaign->end - finals - now);
        TRY(stage->kind == STAGE_SEARCH ? search_some(campaign, stage, end)
                                        : time_all_leaders(campaign, stage, end));
    }
    return search_some(campaign, &last_stage, campaign->end);
}

/* A kernel whose problems all failed would only fail in the same way again. */
static void settle_entries(campaign *campaign, campaign_entry *first, size_t count, double until)
{
    crew *crew = campaign->crews;
    while (crew->is_retired && crew + 1 < campaign->crews + campaign->crew_count)
        crew++;
    for (campaign_entry *entry = first; entry < first + count; entry++) {
        if (entry->status != KTUNE_OK)
            continue;
        entry->status = settle_kernel(campaign->tuning, &entry->problem, crew, until);
        entry->message = keep_format("the thorough check failed: %s", ktune_last_error());
        return;
    }
}

ktune_status campaign_run(campaign *campaign)
{
    double end = campaign->end;
    campaign->end -= isfinite(end) ? SETTLING_SHARE * fmax(end - seconds_now(), 0) : 0;
    TRY(run_stages(campaign));
    for (size_t first = 0, count; first < campaign->count && !interrupted(); first += count) {
        count = count_of_kernel(campaign, first);
        double now = seconds_now(), share = (double)count / (double)(campaign->count - first);
        settle_entries(campaign, &campaign->entries[first], count, now + share * (end - now));
    }
    for (const campaign_entry *entry = campaign->entries;
         entry < campaign->entries + campaign->count && !interrupted(); entry++) {
        set_error("%s", entry->message ? entry->message : "");
        TRY(campaign->decided(campaign->state, &entry->problem, entry->status));
    }
    return KTUNE_OK;
}
