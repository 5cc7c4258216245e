#include "tuner/search/lane.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/hash.h"
#include "tuner/support/memory.h"

uint64_t random_below(uint64_t *state, uint64_t count)
{
    *state = hash_number(*state, 0);
    return count ? *state % count : 0;
}

void lane_free(lane *lane)
{
    space_free(&lane->space);
    model_destroy(lane->model);
    free(lane->observations);
    free(lane->seen);
}

double lane_best_us(const lane *lane)
{
    return lane->count > lane->pending ? lane->observations[0].time_us : INFINITY;
}

static uint64_t key_of(const config *config)
{
    return hash_bytes(0, config, sizeof *config) | 1;
}

static uint64_t *place_of(const lane *lane, uint64_t key)
{
    size_t place = key % lane->seen_capacity;
    while (lane->seen[place] && lane->seen[place] != key)
        place = (place + 1) % lane->seen_capacity;
    return &lane->seen[place];
}

bool lane_has_seen(const lane *lane, const config *config)
{
    return lane->count > 0 && *place_of(lane, key_of(config));
}

static void add_pending(lane *lane, const config *config)
{
    size_t first_unseen = APPEND(lane->observations, lane->count, (observation){*config, NAN});
    lane->pending++;
    if (2 * lane->count > lane->seen_capacity) {
        free(lane->seen);
        lane->seen_capacity = 4 * lane->count + 61;
        lane->seen = must(calloc(lane->seen_capacity, sizeof *lane->seen));
        first_unseen = 0;
    }
    for (size_t i = first_unseen; i < lane->count; i++)
        *place_of(lane, key_of(&lane->observations[i].config)) =
            key_of(&lane->observations[i].config);
}

/* Annealing accepts a slower config by chance, the less often the further the search has come. */
static void move_walker(lane *lane, const observation *result)
{
    double temperature = 4 / (20 + (double)lane->count);
    double chance = (double)(hash_number(lane->random, lane->count) >> 11 | 1) * 0x1p-53;
    if (!(lane->walker.time_us > 0) ||
        result->time_us <= lane->walker.time_us * (1 - temperature * log(chance)))
        lane->walker = *result;
}

void lane_note(lane *lane, const config *config, double time_us)
{
    if (!lane_has_seen(lane, config))
        add_pending(lane, config);
    observation *all = lane->observations, result = {*config, time_us};
    size_t place = lane->count - lane->pending;
    while (place < lane->count && memcmp(&all[place].config, config, sizeof *config) != 0)
        place++;
    if (isnan(time_us) || place == lane->count)
        return;
    lane->pending--;
    for (; place > 0 && !(all[place - 1].time_us <= time_us); place--)
        all[place] = all[place - 1];
    all[place] = result;
    move_walker(lane, &result);
}
