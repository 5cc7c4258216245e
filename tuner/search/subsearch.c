#include "tuner/search/subsearch.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/hash.h"
#include "tuner/support/memory.h"

uint64_t random_below(uint64_t *state, uint64_t count)
{
    *state = hash_number(*state, 0);
    return count ? *state % count : 0;
}

void subsearch_free(subsearch *subsearch)
{
    space_free(&subsearch->space);
    model_destroy(subsearch->model);
    free(subsearch->observations);
    free(subsearch->seen);
}

double subsearch_best_us(const subsearch *subsearch)
{
    return subsearch->count > subsearch->pending ? subsearch->observations[0].time_us : INFINITY;
}

static uint64_t key_of(const config *config)
{
    return hash_bytes(0, config, sizeof *config) | 1;
}

static uint64_t *place_of(const subsearch *subsearch, uint64_t key)
{
    size_t place = key % subsearch->seen_capacity;
    while (subsearch->seen[place] && subsearch->seen[place] != key)
        place = (place + 1) % subsearch->seen_capacity;
    return &subsearch->seen[place];
}

bool subsearch_has_seen(const subsearch *subsearch, const config *config)
{
    return subsearch->count > 0 && *place_of(subsearch, key_of(config));
}

static void add_pending(subsearch *subsearch, const config *config)
{
    size_t first_unseen =
        APPEND(subsearch->observations, subsearch->count, (observation){*config, NAN});
    subsearch->pending++;
    if (2 * subsearch->count > subsearch->seen_capacity) {
        free(subsearch->seen);
        subsearch->seen_capacity = 4 * subsearch->count + 61;
        subsearch->seen = must(calloc(subsearch->seen_capacity, sizeof *subsearch->seen));
        first_unseen = 0;
    }
    for (size_t i = first_unseen; i < subsearch->count; i++)
        *place_of(subsearch, key_of(&subsearch->observations[i].config)) =
            key_of(&subsearch->observations[i].config);
}

/* Annealing accepts a slower config by chance, the less often the further the search has come. */
static void move_walker(subsearch *subsearch, const observation *result)
{
    double temperature = 4 / (20 + (double)subsearch->count);
    double chance = (double)(hash_number(subsearch->random, subsearch->count) >> 11 | 1) * 0x1p-53;
    if (!(subsearch->walker.time_us > 0) ||
        result->time_us <= subsearch->walker.time_us * (1 - temperature * log(chance)))
        subsearch->walker = *result;
}

void subsearch_note(subsearch *subsearch, const config *config, double time_us)
{
    if (!subsearch_has_seen(subsearch, config))
        add_pending(subsearch, config);
    observation *all = subsearch->observations, result = {*config, time_us};
    size_t place = subsearch->count - subsearch->pending;
    while (place < subsearch->count && memcmp(&all[place].config, config, sizeof *config) != 0)
        place++;
    if (isnan(time_us) || place == subsearch->count)
        return;
    subsearch->pending--;
    for (; place > 0 && !(all[place - 1].time_us <= time_us); place--)
        all[place] = all[place - 1];
    all[place] = result;
    move_walker(subsearch, &result);
}
