#include "tuner/search/campaign.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/pairs.h"

#include "tuner/support/memory.h"

/* A shorter search would end before its first compiles do. */
#define LEAST_SEARCH_SECONDS 1.5
#define FINAL_SECONDS_EACH 0.1
#define MOST_FINAL_SECONDS 3

/* The shares are of the time that is left at the stage's start, and of the evals. */
static const struct stage {
    stage_kind kind;
    double time_share, evals_share;
    size_t most_leaders;
} stages[] = {{STAGE_SEARCH, 0.3, 0.6},
              {STAGE_LEADERS, 0.5, 0.8, MAX_COVER / 2},
              {STAGE_SEARCH, 0.35, 0.9},
              {STAGE_LEADERS, 0.9, 1, MAX_COVER}};

static ktune_status visit(campaign *campaign, campaign_entry *entry, double evals_share,
                          double slice_end)
{
    tuning *tuning = campaign->tuning;
    double promise;
    tuning->evals = campaign->evals > INT64_MAX
                        ? UINT64_MAX
                        : entry->earlier + (uint64_t)ceil(evals_share * (double)campaign->evals);
    tuning->slice_end = slice_end;
    tuning->position = campaign->first_position + (size_t)(entry - campaign->entries);
    tuning->variants = entry->variants;
    ktune_status status = tune_problem(tuning, &entry->problem, &promise);
    entry->promise = tuning->stage == STAGE_SEARCH ? promise : entry->promise;
    if (tuning->stage == STAGE_FINAL && !interrupted())
        return campaign->decided(campaign->state, &entry->problem, status);
    /* A problem that can't be tuned does not stop the others. Only the database's failure does. */
    return store_status(tuning->store);
}

/* Shares the time until `end` in proportion to the claims. What one does not use goes to the rest.
 */
static ktune_status search_claims(campaign *campaign, const double *claims, double evals_share,
                                  double end)
{
    double unserved = 0;
    for (size_t i = 0; i < campaign->count; i++)
        unserved += claims[i];
    for (size_t i = 0; i < campaign->count && !interrupted(); i++) {
        if (claims[i] == 0)
            continue;
        double now = seconds_now(), slice = (end - now) * fmin(claims[i] / fabs(unserved), 1);
        unserved -= claims[i];
        campaign->tuning->most_final_seconds = fmin(fmax(slice, 0) / 3, MOST_FINAL_SECONDS);
        if (campaign->tuning->stage == STAGE_FINAL)
            slice = slice < LEAST_SEARCH_SECONDS && campaign->count > 8
                        ? 0
                        : slice - fmin(0.4 * slice, 3);
        TRY(visit(campaign, &campaign->entries[i], evals_share, now + slice));
    }
    return KTUNE_OK;
}

/* Time goes mostly to the shapes that run often and were still improving. */
static void claim_by_promise(const campaign *campaign, double *out_claims)
{
    double total = 0;
    for (size_t i = 0; i < campaign->count; i++)
        total += out_claims[i] =
            fmax(campaign->entries[i].promise, 0) * campaign->entries[i].problem.weight;
    for (size_t i = 0; i < campaign->count; i++)
        out_claims[i] += total > 0 ? total / (double)campaign->count : 1;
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

/* Where there is time to search only some shapes, takes those that are furthest from any that has
 * been searched. */
static void claim_by_spread(const campaign *campaign, size_t wanted, double *out_claims)
{
    const campaign_entry *entries = campaign->entries;
    double *distances = must(calloc(campaign->count, sizeof *distances));
    double usual = 0; /* trials of earlier runs; a shape that they searched has many more */
    for (size_t i = 0; i < campaign->count; i++) {
        usual += (double)entries[i].earlier / (double)campaign->count;
        distances[i] = 1e9;
        out_claims[i] = 0;
    }
    for (size_t i = 0; i < campaign->count; i++)
        if (entries[i].promise >= 0 || (double)entries[i].earlier > usual)
            note_searched(campaign, &entries[i].problem, distances);
    for (; wanted > 0; wanted--) {
        size_t far = 0;
        for (size_t i = 1; i < campaign->count; i++)
            if (distances[i] * sqrt(entries[i].problem.weight) >
                distances[far] * sqrt(entries[far].problem.weight))
                far = i;
        out_claims[far] = 1;
        note_searched(campaign, &entries[far].problem, distances);
    }
    free(distances);
}

static ktune_status search_some(campaign *campaign, double evals_share, double end)
{
    double *claims = must(calloc(campaign->count, sizeof *claims));
    double affordable = fmax((end - seconds_now()) / LEAST_SEARCH_SECONDS, 4);
    if (campaign->tuning->stage == STAGE_SEARCH && affordable < (double)campaign->count)
        claim_by_spread(campaign, (size_t)affordable, claims);
    else
        claim_by_promise(campaign, claims);
    ktune_status status = search_claims(campaign, claims, evals_share, end);
    free(claims);
    return status;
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

static ktune_status time_leaders_at(campaign *campaign, campaign_entry *entry,
                                    const timings *timings, const size_t *leaders, size_t count,
                                    double evals_share, double end)
{
    entrant entrants[MAX_COVER];
    tuning *tuning = campaign->tuning;
    tuning->leaders = entrants;
    tuning->leader_count = 0;
    for (size_t i = 0; i < count; i++) {
        const entrant *entrant = &timings->configs[leaders[i]].entrant;
        if ((entry->variants >> entrant->variant & 1) &&
            !is_hopeless(timings, &entry->problem, leaders[i]))
            entrants[tuning->leader_count++] = *entrant;
    }
    ktune_status status = visit(campaign, entry, evals_share, end);
    tuning->leaders = NULL;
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
    ktune_status status = timings_load(campaign->tuning->store, problem->target_id, problem->target,
                                       problem->kernel, problem->cold ? "cold" : "warm", &timings);
    cover leaders = cover_leaders(&timings, stage->most_leaders);
    drop_timed(first, &timings, &leaders);
    double seconds_each = 0;
    for (size_t done = 0, batch; done < leaders.count; done += batch) {
        double started = seconds_now();
        batch = (size_t)fmin((double)min_u64(done ? MAX_COVER : FIRST_BATCH, leaders.count - done),
                             fmax(end - started, 0) / (seconds_each + 1e-9));
        if (batch == 0)
            break;
        for (size_t i = 0; i < count && status == KTUNE_OK && !interrupted() && seconds_now() < end;
             i++)
            status = time_leaders_at(campaign, &first[i], &timings, &leaders.configs[done], batch,
                                     stage->evals_share, end);
        seconds_each = (seconds_now() - started) / (double)batch;
        for (size_t i = done; i < done + batch; i++)
            first->led[first->led_count++ % MAX_COVER] = timings.configs[leaders.configs[i]].key;
    }
    timings_free(&timings);
    return status;
}

static ktune_status time_all_leaders(campaign *campaign, const struct stage *stage, double end)
{
    campaign_entry *entries = campaign->entries;
    for (size_t first = 0, count; first < campaign->count; first += count) {
        for (count = 1; first + count < campaign->count &&
                        entries[first + count].problem.kernel == entries[first].problem.kernel;)
            count++;
        double now = seconds_now(), share = (double)count / (double)(campaign->count - first);
        if (count > 1)
            TRY(time_leaders(campaign, &entries[first], count, stage, now + share * (end - now)));
    }
    return KTUNE_OK;
}

ktune_status campaign_run(campaign *campaign)
{
    tuning *tuning = campaign->tuning;
    tuning->target_end = campaign->end;
    for (campaign_entry *entry = campaign->entries; entry < campaign->entries + campaign->count;
         entry++) {
        entry->promise = -1;
        entry->earlier = tuning->more ? tune_count_trials(tuning, &entry->problem) : 0;
    }
    /* The other strategies keep to their own order. */
    bool staged = campaign->count > 1 && tuning->strategy == STRATEGY_AUTO;
    double finals =
        fmin(FINAL_SECONDS_EACH * (double)campaign->count, (campaign->end - seconds_now()) / 4);
    for (const struct stage *stage = stages; staged && stage < stages + COUNT_OF(stages); stage++) {
        double now = seconds_now(), end = now + stage->time_share * (campaign->end - finals - now);
        tuning->stage = stage->kind;
        TRY(stage->kind == STAGE_SEARCH ? search_some(campaign, stage->evals_share, end)
                                        : time_all_leaders(campaign, stage, end));
    }
    tuning->stage = STAGE_FINAL;
    return search_some(campaign, 1, campaign->end);
}
