#include "tuner/schedule/schedule.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "tuner/schedule/incumbent.h"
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
    size_t most_leaders;
} stages[] = {{STAGE_SEARCH, 0.3, 0.6},
              {STAGE_LEADERS, 0.5, 0.8, MAX_COVER / 2},
              {STAGE_SEARCH, 0.35, 0.9},
              {STAGE_LEADERS, 0.9, 1, MAX_COVER}},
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

static void note_if_untried(const schedule *schedule, const schedule_entry *entry,
                            const entrant *entrant, placed_entrant **configs, size_t *count)
{
    if (!find_trial(schedule->tuning->store, &entry->problem, entrant, &(double){0}))
        APPEND(*configs, *count, (placed_entrant){*entrant, entry->problem.shape});
}

/* A shape needs only a few new programs, for which it would wait with most cores idle. So those of
 * all shapes are compiled first. Several devices keep the cores busy as it is. */
static ktune_status compile_batch(schedule *schedule, const schedule_entry *first, size_t count,
                                  double end)
{
    const double share_of_time = 0.7;
    const tuning *tuning = schedule->tuning;
    placed_entrant *configs = NULL;
    size_t config_count = 0;
    if (schedule->pool_count > 1)
        return KTUNE_OK;
    for (const schedule_entry *entry = first; entry < first + count; entry++) {
        const problem *problem = &entry->problem;
        candidate candidate;
        entrant usual;
        if (candidate_default(&candidate, problem->kernel, problem->target, &problem->shape, NULL,
                              &usual) == KTUNE_OK)
            note_if_untried(schedule, entry, &usual, &configs, &config_count);
        if (tuning->table &&
            find_incumbent(tuning->table, !tuning->without_shipped_tables, problem, &usual))
            note_if_untried(schedule, entry, &usual, &configs, &config_count);
        for (size_t i = 0; i < entry->step.leader_count; i++)
            note_if_untried(schedule, entry, &entry->step.leaders[i], &configs, &config_count);
    }
    double now = seconds_now();
    ktune_status status =
        worker_pool_compile(schedule->pools, first->problem.kernel, configs, config_count,
                            now + share_of_time * (end - now), &(size_t){0});
    free(configs);
    return status;
}

/* Times some leaders at `count` entries from `first` on. */
static ktune_status time_batch(schedule *schedule, schedule_entry *first, size_t count,
                               const struct stage *stage, const timings *timings,
                               const size_t *leaders, size_t leader_count, double end)
{
    plan_steps(schedule, stage);
    entrant *entrants = must(calloc(count * leader_count, sizeof *entrants)), *next = entrants;
    for (schedule_entry *entry = first; entry < first + count; entry++) {
        entry->claim = 1;
        entry->step.leaders = next;
        for (size_t i = 0; i < leader_count; i++) {
            const entrant *entrant = &timings->configs[leaders[i]].entrant;
            if ((entry->variants >> entrant->variant & 1) &&
                !is_hopeless(timings, &entry->problem, leaders[i]))
                next[entry->step.leader_count++] = *entrant;
        }
        next += entry->step.leader_count;
    }
    ktune_status status = compile_batch(schedule, first, count, end);
    if (status == KTUNE_OK)
        status = share_stage(schedule, end);
    free(entrants);
    return status;
}

static void drop_timed(const schedule_entry *first, const timings *timings, cover *leaders)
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
static ktune_status time_leaders(schedule *schedule, schedule_entry *first, size_t count,
                                 const struct stage *stage, double end)
{
    enum { FIRST_BATCH = 8 };
    const problem *problem = &first->problem;
    timings timings;
    ktune_status status =
        timings_load(schedule->tuning->store, problem->target_id, problem->target, problem->kernel,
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
            time_batch(schedule, first, count, stage, &timings, &leaders.configs[done], batch, end);
        seconds_each = (seconds_now() - started) / (double)batch;
        for (size_t i = done; i < done + batch; i++)
            first->led[first->led_count++ % MAX_COVER] = timings.configs[leaders.configs[i]].key;
    }
    timings_free(&timings);
    return status;
}

/* The entries from `first` on that are of one kernel. */
static size_t count_of_kernel(const schedule *schedule, size_t first)
{
    const schedule_entry *entries = schedule->entries;
    size_t count = 1;
    while (first + count < schedule->count &&
           entries[first + count].problem.kernel == entries[first].problem.kernel)
        count++;
    return count;
}

static ktune_status time_all_leaders(schedule *schedule, const struct stage *stage, double end)
{
    schedule_entry *entries = schedule->entries;
    for (size_t first = 0, count; first < schedule->count; first += count) {
        count = count_of_kernel(schedule, first);
        double now = seconds_now(), share = (double)count / (double)(schedule->count - first);
        if (count > 1)
            TRY(time_leaders(schedule, &entries[first], count, stage, now + share * (end - now)));
    }
    return KTUNE_OK;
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
                                        : time_all_leaders(schedule, stage, end));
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
        count = count_of_kernel(schedule, first);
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
