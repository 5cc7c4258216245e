/* How each strategy picks a variant's next config. */
#include <math.h>

#include "backends/support/numbers.h"
#include "tuner/search/lane.h"

enum { WALK_STEPS = 1 << 16, RANDOM_TRIES = 1 << 12, NEIGHBOUR_TRIES = 64 };

/* The model starts after a few results, and then rates this many configs of each kind. */
enum { FIRST_RESULTS = 3, LEADERS = 5, NEAR_LEADERS = 100, FROM_ANYWHERE = 300, CLIMBS = 2 };

const char *const strategy_names[STRATEGIES] = {"auto", "exhaustive", "random", "annealing"};

static const variant *variant_of(const lane *lane)
{
    return lane->space.candidate.variant;
}

static bool is_untried(lane *lane, const config *config)
{
    return !lane_has_seen(lane, config) && space_contains(&lane->space, config);
}

static config change(lane *lane, config config, uint64_t changes)
{
    const variant *variant = variant_of(lane);
    for (int attempt = 0; changes > 0 && variant->param_count > 0 && attempt < MAX_PARAMS;
         attempt++) {
        size_t param = random_below(&lane->random, variant->param_count),
               count = variant->params[param].value_count;
        config.choices[param] =
            (uint16_t)((config.choices[param] + 1 + random_below(&lane->random, count - 1)) %
                       count);
        changes -= count > 1;
    }
    return config;
}

/* It may have been tried, and in a space that is not listed it may be illegal. */
static config any_config(lane *lane)
{
    if (space_is_listed(&lane->space) && lane->space.listed_count > 0)
        return lane->space.listed[random_below(&lane->random, lane->space.listed_count)];
    config config = {0};
    for (size_t i = 0; i < variant_of(lane)->param_count; i++)
        config.choices[i] =
            (uint16_t)random_below(&lane->random, variant_of(lane)->params[i].value_count);
    return config;
}

static bool by_chance(lane *lane, config *out)
{
    space *space = &lane->space;
    for (int attempt = 0; !space_is_listed(space) && attempt < RANDOM_TRIES; attempt++) {
        *out = any_config(lane);
        if (is_untried(lane, out))
            return true;
    }
    while (space_is_listed(space) && lane->drawn < space->listed_count) {
        config *picked =
            &space->listed[lane->drawn +
                           random_below(&lane->random, space->listed_count - lane->drawn)];
        *out = *picked;
        *picked = space->listed[lane->drawn];
        space->listed[lane->drawn++] = *out;
        if (!lane_has_seen(lane, out))
            return true;
    }
    lane->exhausted = space_is_listed(space);
    return false;
}

static bool by_annealing(lane *lane, config *out)
{
    for (uint64_t attempt = 0; lane->walker.time_us > 0 && attempt < NEIGHBOUR_TRIES; attempt++) {
        *out = change(lane, lane->walker.config, 1 + attempt / 24);
        if (is_untried(lane, out))
            return true;
    }
    return false;
}

/* The most promising configs so far, best first. */
typedef struct shortlist {
    lane *lane;
    config configs[1 + MOST_SPARES];
    double promises[1 + MOST_SPARES];
    size_t count, wanted;
} shortlist;

static void consider(shortlist *list, config config)
{
    if (!is_untried(list->lane, &config))
        return;
    for (size_t i = 0; i < list->count; i++)
        if (config_compare(&list->configs[i], &config) == 0)
            return;
    double promise = model_promise(list->lane->model, &config);
    if (!(promise >= 0) ||
        (list->count == list->wanted && promise <= list->promises[list->count - 1]))
        return;
    list->count += list->count < list->wanted;
    size_t place = list->count - 1;
    for (; place > 0 && list->promises[place - 1] < promise; place--) {
        list->configs[place] = list->configs[place - 1];
        list->promises[place] = list->promises[place - 1];
    }
    list->configs[place] = config;
    list->promises[place] = promise;
}

/* Every other value of each parameter, or some of them where it has very many. */
static void consider_neighbours(shortlist *list, config centre)
{
    enum { MOST_VALUES = 32 };
    const variant *variant = variant_of(list->lane);
    for (size_t p = 0; p < variant->param_count; p++) {
        config config = centre;
        size_t count = variant->params[p].value_count;
        for (size_t i = 0; i < count && i < MOST_VALUES; i++) {
            config.choices[p] =
                (uint16_t)(count <= MOST_VALUES ? i : random_below(&list->lane->random, count));
            consider(list, config);
        }
    }
}

/* The likeliest of a few random configs. */
static bool by_prior(lane *lane, config *out)
{
    enum { DRAWS = 10 };
    double best = -INFINITY;
    for (int i = 0; i < DRAWS; i++) {
        config next = any_config(lane);
        double prior = is_untried(lane, &next) ? model_prior(lane->model, &next) : -INFINITY;
        if (prior > best) {
            best = prior;
            *out = next;
        }
    }
    return isfinite(best);
}

/* The most promising of some random configs and some near the leaders, and then of its own
 * neighbours. */
static bool by_model(lane *lane, size_t spares, config *out)
{
    while (lane->spare_count > 0) {
        *out = lane->spares[--lane->spare_count];
        if (!lane_has_seen(lane, out))
            return true;
    }
    size_t known = lane->count - lane->pending;
    if (!lane->model)
        lane->model = model_create(&lane->space.candidate);
    if (known < FIRST_RESULTS || !isfinite(lane_best_us(lane)))
        return by_prior(lane, out);
    model_fit(lane->model, lane->observations, lane->count);

    shortlist list = {.lane = lane, .wanted = 1 + min_u64(spares, MOST_SPARES)};
    consider_neighbours(&list, lane->observations[0].config);
    for (int i = 0; i < NEAR_LEADERS; i++) {
        const observation *leader =
            &lane->observations[random_below(&lane->random, min_u64(LEADERS, known))];
        consider(&list, change(lane, leader->config, 1 + random_below(&lane->random, 3)));
    }
    for (int i = 0; i < FROM_ANYWHERE; i++)
        consider(&list, any_config(lane));
    for (int i = 0; i < CLIMBS && list.count > 0; i++)
        consider_neighbours(&list, list.configs[0]);
    for (size_t i = list.count; i > 1; i--)
        lane->spares[lane->spare_count++] = list.configs[i - 1];
    *out = list.configs[0];
    return list.count > 0;
}

/* The walk also serves a large space in which chance finds nothing new. */
ktune_status lane_propose(lane *lane, strategy strategy, size_t spares, config *out_config,
                          bool *out_found)
{
    *out_found = (strategy == STRATEGY_AUTO && by_model(lane, spares, out_config)) ||
                 (strategy == STRATEGY_ANNEALING && by_annealing(lane, out_config)) ||
                 ((strategy != STRATEGY_EXHAUSTIVE) && by_chance(lane, out_config));
    for (uint64_t steps = WALK_STEPS; !*out_found && !lane->exhausted && steps > 0;) {
        TRY(space_next(&lane->space, &lane->cursor, &steps, out_found));
        *out_config = lane->cursor.config;
        *out_found = *out_found && !lane_has_seen(lane, out_config);
        lane->exhausted = lane->cursor.ended;
    }
    return KTUNE_OK;
}
