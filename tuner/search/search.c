#include "tuner/search/search.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/clock.h"
#include "backends/support/hash.h"
#include "tuner/support/memory.h"

enum { SURVEY_STEPS = 1 << 21, WALK_STEPS = 1 << 16, RANDOM_TRIES = 1 << 12, NEIGHBOUR_TRIES = 48 };

const char *const strategy_names[STRATEGIES] = {"auto", "exhaustive", "random"};

uint64_t random_below(uint64_t *state, uint64_t count)
{
    *state = hash_number(*state, 0);
    return count ? *state % count : 0;
}

bool entrant_equal(const entrant *a, const entrant *b)
{
    return a->variant == b->variant && memcmp(&a->config, &b->config, sizeof a->config) == 0;
}

static bool insert(uint64_t *set, size_t capacity, uint64_t key)
{
    size_t place = key % capacity;
    while (set[place] && set[place] != key)
        place = (place + 1) % capacity;
    bool fresh = !set[place];
    set[place] = key;
    return fresh;
}

/* Marks a config as seen, and says whether it was new. */
static bool claim(search *search, const entrant *entrant)
{
    if (2 * search->seen_count >= search->seen_capacity) {
        size_t capacity = 2 * search->seen_capacity + 61;
        uint64_t *larger = must(calloc(capacity, sizeof *larger));
        for (size_t i = 0; i < search->seen_capacity; i++)
            if (search->seen[i])
                insert(larger, capacity, search->seen[i]);
        free(search->seen);
        search->seen = larger;
        search->seen_capacity = capacity;
    }
    bool fresh = insert(search->seen, search->seen_capacity,
                        hash_bytes(entrant->variant, &entrant->config, sizeof entrant->config) | 1);
    search->seen_count += fresh;
    return fresh;
}

ktune_status search_create(const kernel *kernel, const target *target, const shape *shape,
                           uint64_t variants, strategy strategy, uint64_t seed, search *out_search)
{
    *out_search = (search){.strategy = strategy,
                           .random = seed,
                           .lanes = must(calloc(kernel->variant_count, sizeof(lane)))};
    for (size_t i = 0; i < kernel->variant_count; i++) {
        if (!(variants >> i & 1) || variant_check_target(&kernel->variants[i], target) != KTUNE_OK)
            continue;
        lane *lane = &out_search->lanes[out_search->lane_count++];
        candidate candidate;
        candidate_init(&candidate, kernel, &kernel->variants[i], target, shape);
        lane->variant = i;
        lane->best_us = INFINITY;
        TRY(space_create(&candidate, SURVEY_STEPS, &lane->space));
    }
    return KTUNE_OK;
}

void search_free(search *search)
{
    for (size_t i = 0; i < search->lane_count; i++)
        space_free(&search->lanes[i].space);
    free(search->lanes);
    free(search->hints);
    free(search->results);
    free(search->seen);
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
    APPEND(search->hints, search->hint_count, *entrant);
}

void search_tell(search *search, const entrant *entrant, double time_us)
{
    claim(search, entrant);
    if (!isfinite(time_us))
        return;
    lane *lane = lane_of(search, entrant);
    if (lane)
        lane->best_us = fmin(lane->best_us, time_us);
    timed_entrant result = {*entrant, time_us};
    size_t place = APPEND(search->results, search->result_count, result);
    for (; place > 0 && search->results[place - 1].time_us > time_us; place--)
        search->results[place] = search->results[place - 1];
    search->results[place] = result;
}

static bool offer(search *search, lane *lane, const entrant *entrant)
{
    return space_contains(&lane->space, &entrant->config) && claim(search, entrant);
}

/* Changes one to three parameters of one of the variant's fastest configs. */
static bool propose_neighbour(search *search, lane *lane, entrant *out)
{
    const variant *variant = lane->space.candidate.variant;
    for (int attempt = 0; variant->param_count > 0 && attempt < NEIGHBOUR_TRIES; attempt++) {
        size_t skip = random_below(&search->random, 1 + (uint64_t)attempt / 8), i = 0;
        while (i < search->result_count &&
               (search->results[i].entrant.variant != lane->variant || skip-- > 0))
            i++;
        if (i == search->result_count)
            continue;
        *out = search->results[i].entrant;
        for (uint64_t changes = 1 + random_below(&search->random, 3); changes > 0; changes--) {
            size_t param = random_below(&search->random, variant->param_count);
            out->config.choices[param] =
                (uint16_t)random_below(&search->random, variant->params[param].value_count);
        }
        if (offer(search, lane, out))
            return true;
    }
    return false;
}

static bool propose_random(search *search, lane *lane, entrant *out)
{
    space *space = &lane->space;
    const variant *variant = space->candidate.variant;
    if (space_is_listed(space)) {
        while (lane->drawn < space->listed_count) {
            config *picked =
                &space->listed[lane->drawn +
                               random_below(&search->random, space->listed_count - lane->drawn)];
            out->config = *picked;
            *picked = space->listed[lane->drawn++];
            if (claim(search, out))
                return true;
        }
        lane->exhausted = true;
        return false;
    }
    for (int attempt = 0; attempt < RANDOM_TRIES; attempt++) {
        for (size_t i = 0; i < variant->param_count; i++)
            out->config.choices[i] =
                (uint16_t)random_below(&search->random, variant->params[i].value_count);
        if (offer(search, lane, out))
            return true;
    }
    return false;
}

/* The walk also serves a large space in which chance finds nothing new. */
static ktune_status propose(search *search, lane *lane, entrant *out, bool *out_found)
{
    *out_found = search->strategy == STRATEGY_AUTO && random_below(&search->random, 3) > 0 &&
                 propose_neighbour(search, lane, out);
    if (!*out_found)
        *out = (entrant){.variant = lane->variant};
    if (!*out_found && search->strategy != STRATEGY_EXHAUSTIVE)
        *out_found = propose_random(search, lane, out);
    for (uint64_t steps = WALK_STEPS; !*out_found && !lane->exhausted && steps > 0;) {
        TRY(space_next(&lane->space, &lane->cursor, &steps, out_found));
        out->config = lane->cursor.config;
        *out_found = *out_found && claim(search, out);
        lane->exhausted = lane->cursor.ended;
    }
    return KTUNE_OK;
}

/* Variants take turns. Under `auto`, a turn costs a variant more the further it is behind. */
static lane *next_lane(search *search)
{
    lane *next = NULL;
    for (lane *lane = search->lanes; lane < search->lanes + search->lane_count; lane++)
        next = !lane->exhausted && (!next || lane->effort < next->effort) ? lane : next;
    if (!next)
        return NULL;
    bool judged = search->strategy == STRATEGY_AUTO && isfinite(next->best_us);
    next->effort += judged ? pow(fmin(next->best_us / search->results[0].time_us, 4), 3) : 1;
    return next;
}

ktune_status search_ask(search *search, double until, entrant *out_entrant, bool *out_found)
{
    *out_found = false;
    while (!*out_found && search->next_hint < search->hint_count) {
        *out_entrant = search->hints[search->next_hint++];
        *out_found = claim(search, out_entrant);
    }
    for (lane *lane; !*out_found && seconds_now() < until && (lane = next_lane(search));)
        TRY(propose(search, lane, out_entrant, out_found));
    return KTUNE_OK;
}
