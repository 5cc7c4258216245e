#include "tuner/search/search.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/clock.h"
#include "backends/support/hash.h"
#include "tuner/support/memory.h"

enum { SURVEY_STEPS = 1 << 21 };

ktune_status search_create(const kernel *kernel, const target *target, const shape *shape,
                           uint64_t variants, strategy strategy, uint64_t seed, search *out_search)
{
    *out_search = (search){.strategy = strategy,

                           .lanes = must(calloc(kernel->variant_count, sizeof(lane)))};
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (!(variants >> i & 1) || variant_check_target(&kernel->variants[i], target) != KTUNE_OK)
            continue;
        lane *lane = &out_search->lanes[out_search->lane_count++];
        candidate candidate;
        candidate_init(&candidate, kernel, &kernel->variants[i], target, shape);
        lane->variant = i;
        lane->random = hash_number(seed, i);
        TRY(space_create(&candidate, SURVEY_STEPS, &lane->space));
    }
    return KTUNE_OK;
}

search search_of_space(const space *space, strategy strategy, uint64_t seed)
{
    search search = {.strategy = strategy, .lanes = must(calloc(1, sizeof(lane))), .lane_count = 1};
    search.lanes->space = *space;
    search.lanes->random = hash_number(seed, 0);
    return search;
}

void search_free(search *search)
{
    for (size_t i = 0; i < search->lane_count; i++)
        lane_free(&search->lanes[i]);
    free(search->lanes);
    free(search->hints);
    free(search->results);
}

static lane *lane_of(const search *search, const entrant *entrant)
{
    for (size_t i = 0; i < search->lane_count; i++)
        if (search->lanes[i].variant == entrant->variant)
            return &search->lanes[i];
    return NULL;
}

bool search_contains(search *search, const entrant *entrant)
{
    lane *lane = lane_of(search, entrant);
    return lane && space_contains(&lane->space, &entrant->config);
}

void search_hint(search *search, const entrant *entrant)
{
    for (size_t i = 0; i < search->hint_count; i++)
        if (entrant_equal(&search->hints[i], entrant))
            return;
    APPEND(search->hints, search->hint_count, *entrant);
}

void search_tell(search *search, const entrant *entrant, double time_us)
{
    lane *lane = lane_of(search, entrant);
    if (lane)
        lane_note(lane, &entrant->config, time_us);
    if (!isfinite(time_us))
        return;
    timed_entrant result = {*entrant, time_us};
    size_t place = APPEND(search->results, search->result_count, result);
    for (; place > 0 && search->results[place - 1].time_us > time_us; place--)
        search->results[place] = search->results[place - 1];
    search->results[place] = result;
}

double search_left(const search *search)
{
    double left = 0;
    for (const lane *lane = search->lanes; lane < search->lanes + search->lane_count; lane++)
        left +=
            lane->space.survey.ended ? lane->space.survey.valid - (double)lane->count : INFINITY;
    return fmax(left, (double)(search->hint_count - search->next_hint));
}

/* Variants take turns. Under `auto`, a turn costs a variant more the further it is behind. */
static lane *next_lane(search *search)
{
    lane *next = NULL;
    for (lane *lane = search->lanes; lane < search->lanes + search->lane_count; lane++)
        next = !lane->exhausted && (!next || lane->effort < next->effort) ? lane : next;
    if (!next)
        return NULL;
    bool judged = search->strategy == STRATEGY_AUTO && isfinite(lane_best_us(next));
    next->effort += judged ? pow(fmin(lane_best_us(next) / search->results[0].time_us, 4), 3) : 1;
    return next;
}

ktune_status search_ask(search *search, double until, entrant *out_entrant, bool *out_found)
{
    lane *lane = NULL;
    *out_found = false;
    while (!*out_found && search->next_hint < search->hint_count) {
        *out_entrant = search->hints[search->next_hint++];
        lane = lane_of(search, out_entrant);
        *out_found = !lane || !lane_has_seen(lane, &out_entrant->config);
    }
    while (!*out_found && seconds_now() < until && (lane = next_lane(search))) {
        out_entrant->variant = lane->variant;
        TRY(lane_propose(lane, search->strategy, search->spares, &out_entrant->config, out_found));
    }
    if (*out_found && lane)
        lane_note(lane, &out_entrant->config, NAN);
    return KTUNE_OK;
}
