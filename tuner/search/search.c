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

                           .subsearches = must(calloc(kernel->variant_count, sizeof(subsearch)))};
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (!(variants >> i & 1) || variant_check_target(&kernel->variants[i], target) != KTUNE_OK)
            continue;
        subsearch *subsearch = &out_search->subsearches[out_search->subsearch_count++];
        candidate candidate;
        candidate_init(&candidate, kernel, &kernel->variants[i], target, shape);
        subsearch->variant = i;
        subsearch->random = hash_number(seed, i);
        TRY(space_create(&candidate, SURVEY_STEPS, &subsearch->space));
    }
    return KTUNE_OK;
}

search search_of_space(const space *space, strategy strategy, uint64_t seed)
{
    search search = {.strategy = strategy,
                     .subsearches = must(calloc(1, sizeof(subsearch))),
                     .subsearch_count = 1};
    search.subsearches->space = *space;
    search.subsearches->random = hash_number(seed, 0);
    return search;
}

void search_free(search *search)
{
    for (size_t i = 0; i < search->subsearch_count; i++)
        subsearch_free(&search->subsearches[i]);
    free(search->subsearches);
    free(search->hints);
    free(search->results);
}

static subsearch *subsearch_of(const search *search, const entrant *entrant)
{
    for (size_t i = 0; i < search->subsearch_count; i++)
        if (search->subsearches[i].variant == entrant->variant)
            return &search->subsearches[i];
    return NULL;
}

bool search_contains(search *search, const entrant *entrant)
{
    subsearch *subsearch = subsearch_of(search, entrant);
    return subsearch && space_contains(&subsearch->space, &entrant->config);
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
    subsearch *subsearch = subsearch_of(search, entrant);
    if (subsearch)
        subsearch_note(subsearch, &entrant->config, time_us);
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
    for (const subsearch *subsearch = search->subsearches;
         subsearch < search->subsearches + search->subsearch_count; subsearch++)
        left += subsearch->space.survey.ended
                    ? subsearch->space.survey.valid - (double)subsearch->count
                    : INFINITY;
    return fmax(left, (double)(search->hint_count - search->next_hint));
}

/* Variants take turns. Under `auto`, a turn costs a variant more the further it is behind. */
static subsearch *next_subsearch(search *search)
{
    subsearch *next = NULL;
    for (subsearch *subsearch = search->subsearches;
         subsearch < search->subsearches + search->subsearch_count; subsearch++)
        next =
            !subsearch->exhausted && (!next || subsearch->effort < next->effort) ? subsearch : next;
    if (!next)
        return NULL;
    bool judged = search->strategy == STRATEGY_AUTO && isfinite(subsearch_best_us(next));
    next->effort +=
        judged ? pow(fmin(subsearch_best_us(next) / search->results[0].time_us, 4), 3) : 1;
    return next;
}

ktune_status search_ask(search *search, double until, entrant *out_entrant, bool *out_found)
{
    subsearch *subsearch = NULL;
    *out_found = false;
    while (!*out_found && search->next_hint < search->hint_count) {
        *out_entrant = search->hints[search->next_hint++];
        subsearch = subsearch_of(search, out_entrant);
        *out_found = !subsearch || !subsearch_has_seen(subsearch, &out_entrant->config);
    }
    while (!*out_found && seconds_now() < until && (subsearch = next_subsearch(search))) {
        out_entrant->variant = subsearch->variant;
        TRY(subsearch_propose(subsearch, search->strategy, search->spares, &out_entrant->config,
                              out_found));
    }
    if (*out_found && subsearch)
        subsearch_note(subsearch, &out_entrant->config, NAN);
    return KTUNE_OK;
}
