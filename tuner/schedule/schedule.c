#include "tuner/schedule/schedule.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"
#include "tuner/schedule/leaders.h"
#include "tuner/schedule/settle.h"
#include "tuner/schedule/share.h"
#include "tuner/support/memory.h"

#define FINAL_SECONDS_EACH 0.1
/* Of the time, for the check at edge shapes. */
#define SETTLING_SHARE 0.11

/* The shares are of the time that is left at the stage's start, and of the evals. */
static const struct stage {
    stage_kind kind;
    double time_share, evals_share;
    size_t most_leaders; /* overall; with 0, those of nearby shapes */
} stages[] = {{STAGE_SEARCH, 0.25, 0.6},
              {STAGE_LEADERS, 0.3, 0.8, MAX_COVER / 2},
              {STAGE_SEARCH, 0.25, 0.9},
              {STAGE_LEADERS, 0.85, 1},
              {STAGE_LEADERS, 0.8, 1, MAX_COVER}},
  last_stage = {STAGE_FINAL, 1, 1};

/* No entry has a claim yet. */
static void plan_steps(const schedule *schedule, const struct stage *stage)
{
    for (schedule_entry *entry = schedule->entries; entry < schedule->entries + schedule->count;
         entry++) {
        entry->claim = 0;
        entry->step =
            (step){.problem = &entry->problem,
                   .stage = stage->kind,
                   .variants = entry->variants,
                   .evals = schedule->evals > INT64_MAX
                                ? UINT64_MAX
                                : entry->earlier +
                                      (uint64_t)ceil(stage->evals_share * (double)schedule->evals),
                   .target_end = schedule->end};
    }
}

static double importance_of(const schedule *schedule, size_t index)
{
    const schedule_entry *entry = &schedule->entries[index];
    return schedule->has_weights ? entry->problem.weight * entry->us : 1;
}

/* Half of the time goes by the claims, and the other half in equal parts. */
static void add_equal_shares(const schedule *schedule)
{
    double total = 0, claimants = 0;
    for (size_t i = 0; i < schedule->count; i++) {
        total += schedule->entries[i].claim;
        claimants += schedule->entries[i].claim > 0;
    }
    for (size_t i = 0; i < schedule->count; i++)
        schedule->entries[i].claim += schedule->entries[i].claim > 0 ? total / claimants : 0;
}

/* Time goes mostly to the shapes that cost the program most and were still improving. */
static void claim_by_promise(const schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++) {
        double promise = schedule->entries[i].promise;
        schedule->entries[i].claim =
            fmax(promise >= 0 ? promise : schedule->has_weights * MOST_PROMISE, 1e-9) *
            importance_of(schedule, i);
    }
}

static void note_searched(const schedule *schedule, const problem *searched, double *distances)
{
    for (size_t i = 0; i < schedule->count; i++) {
        const problem *other = &schedule->entries[i].problem;
        if (other->kernel == searched->kernel)
            distances[i] =
                fmin(distances[i], shape_distance(other->kernel, &other->shape, &searched->shape));
    }
}

/* A costly shape may be searched again, even though others have not been. */
static double need_of(const schedule *schedule, const double *distances, size_t index)
{
    double again = schedule->has_weights && schedule->entries[index].promise > 0;
    return schedule->entries[index].claim > 0
               ? -1
               : (distances[index] + again) * importance_of(schedule, index);
}

/* Where there is time to search only some shapes, takes those that are furthest from any that has
 * been searched. */
static void claim_by_spread(const schedule *schedule, size_t wanted)
{
    const schedule_entry *entries = schedule->entries;
    double *distances = must(calloc(schedule->count, sizeof *distances));
    double usual = 0; /* trials of earlier runs; a shape that they searched has many more */
    for (size_t i = 0; i < schedule->count; i++) {
        usual += (double)entries[i].earlier / (double)schedule->count;
        distances[i] = 100;
    }
    for (size_t i = 0; i < schedule->count; i++)
        if (entries[i].promise >= 0 || (double)entries[i].earlier > usual)
            note_searched(schedule, &entries[i].problem, distances);
    for (; wanted > 0; wanted--) {
        size_t far = 0;
        for (size_t i = 1; i < schedule->count; i++)
            if (need_of(schedule, distances, i) > need_of(schedule, distances, far))
                far = i;
        schedule->entries[far].claim = importance_of(schedule, far);
        note_searched(schedule, &entries[far].problem, distances);
    }
    free(distances);
}

static ktune_status search_some(schedule *schedule, const struct stage *stage, double end)
{
    plan_steps(schedule, stage);
    double pools = (double)schedule->pool_count;
    double affordable = fmax(pools * (end - seconds_now()) / LEAST_SEARCH_SECONDS, fmax(pools, 4));
    if (stage->kind == STAGE_SEARCH && affordable < (double)schedule->count)
        claim_by_spread(schedule, (size_t)affordable);
    else
        claim_by_promise(schedule);
    add_equal_shares(schedule);
    return share_stage(schedule, end);
}

size_t schedule_count_of_kernel(const schedule *schedule, size_t first)
{
    const schedule_entry *entries = schedule->entries;
    size_t count = 1;
    while (first + count < schedule->count &&
           entries[first + count].problem.kernel == entries[first].problem.kernel)
        count++;
    return count;
}

static ktune_status time_leaders(schedule *schedule, const struct stage *stage, double end)
{
    plan_steps(schedule, stage);
    return stage->most_leaders ? time_overall_leaders(schedule, stage->most_leaders, end)
                               : time_nearby_leaders(schedule, end);
}

static ktune_status run_stages(schedule *schedule)
{
    tuning *tuning = schedule->tuning;
    for (schedule_entry *entry = schedule->entries; entry < schedule->entries + schedule->count;
         entry++) {
        entry->promise = -1;
        entry->us =
            guess_duration_us(entry->problem.kernel, entry->problem.target, &entry->problem.shape);
        schedule->has_weights |= entry->problem.weight != 1;
        entry->earlier = tuning->more ? tune_count_trials(tuning, &entry->problem) : 0;
    }
    /* The other strategies keep to their own order. */
    bool staged = schedule->count > 1 && tuning->strategy == STRATEGY_AUTO;
    double each = tuning->by_energy ? MOST_ENERGY_SECONDS : FINAL_SECONDS_EACH,
           finals = fmin(each * ceil((double)schedule->count / (double)schedule->pool_count),
                         (schedule->end - seconds_now()) * (tuning->by_energy ? 0.7 : 0.25));
    for (const struct stage *stage = stages; staged && stage < stages + COUNT_OF(stages); stage++) {
        double now = seconds_now(), end = now + stage->time_share * (schedule->end - finals - now);
        TRY(stage->kind == STAGE_SEARCH ? search_some(schedule, stage, end)
                                        : time_leaders(schedule, stage, end));
    }
    return search_some(schedule, &last_stage, schedule->end);
}

/* A kernel whose problems all failed would only fail in the same way again. */
static void settle_entries(schedule *schedule, schedule_entry *first, size_t count, double until)
{
    worker_pool *pool = schedule->pools;
    while (pool->is_retired && pool + 1 < schedule->pools + schedule->pool_count)
        pool++;
    for (schedule_entry *entry = first; entry < first + count; entry++) {
        if (entry->status != KTUNE_OK)
            continue;
        entry->status = settle_kernel(schedule->tuning, &entry->problem, pool, until);
        entry->message = keep_format("the thorough check failed: %s", ktune_last_error());
        return;
    }
}

ktune_status schedule_run(schedule *schedule)
{
    double end = schedule->end;
    for (size_t i = 0; schedule->tuning->by_energy && i < schedule->pool_count; i++)
        if (!schedule->pools[i].is_retired)
            TRY(worker_pool_probe(&schedule->pools[i], JOB_METER));
    schedule->end -= isfinite(end) ? SETTLING_SHARE * fmax(end - seconds_now(), 0) : 0;
    TRY(run_stages(schedule));
    for (size_t first = 0, count; first < schedule->count && !interrupted(); first += count) {
        count = schedule_count_of_kernel(schedule, first);
        double now = seconds_now(), share = (double)count / (double)(schedule->count - first);
        settle_entries(schedule, &schedule->entries[first], count, now + share * (end - now));
    }
    for (const schedule_entry *entry = schedule->entries;
         entry < schedule->entries + schedule->count && !interrupted(); entry++) {
        set_error("%s", entry->message ? entry->message : "");
        TRY(schedule->decided(schedule->state, &entry->problem, entry->status));
    }
    return KTUNE_OK;
}
