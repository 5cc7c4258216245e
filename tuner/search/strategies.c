/* How each strategy picks a variant's next config. */
#include <math.h>

#include "backends/support/numbers.h"
#include "tuner/search/subsearch.h"

enum { WALK_STEPS = 1 << 16, RANDOM_TRIES = 1 << 12, NEIGHBOUR_TRIES = 64 };

/* The model starts after a few results, and then rates this many configs of each kind. */
enum { FIRST_RESULTS = 3, LEADERS = 5, NEAR_LEADERS = 100, FROM_ANYWHERE = 300, CLIMBS = 2 };

const char *const strategy_names[STRATEGIES] = {"auto", "exhaustive", "random", "annealing"};

static const variant *variant_of(const subsearch *subsearch)
{
    return subsearch->space.candidate.variant;
}

static bool is_untried(subsearch *subsearch, const config *config)
{
    return !subsearch_has_seen(subsearch, config) && space_contains(&subsearch->space, config);
}

static config change(subsearch *subsearch, config config, uint64_t changes)
{
    const variant *variant = variant_of(subsearch);
    for (int attempt = 0; changes > 0 && variant->param_count > 0 && attempt < MAX_PARAMS;
         attempt++) {
        size_t param = random_below(&subsearch->random, variant->param_count),
               count = variant->params[param].value_count;
        config.choices[param] =
            (uint16_t)((config.choices[param] + 1 + random_below(&subsearch->random, count - 1)) %
                       count);
        changes -= count > 1;
    }
    return config;
}

/* It may have been tried, and in a space that is not listed it may be illegal. */
static config any_config(subsearch *subsearch)
{
    if (space_is_listed(&subsearch->space) && subsearch->space.listed_count > 0)
        return subsearch->space
            .listed[random_below(&subsearch->random, subsearch->space.listed_count)];
    config config = {0};
    for (size_t i = 0; i < variant_of(subsearch)->param_count; i++)
        config.choices[i] = (uint16_t)random_below(&subsearch->random,
                                                   variant_of(subsearch)->params[i].value_count);
    return config;
}

static bool by_chance(subsearch *subsearch, config *out)
{
    space *space = &subsearch->space;
    for (int attempt = 0; !space_is_listed(space) && attempt < RANDOM_TRIES; attempt++) {
        *out = any_config(subsearch);
        if (is_untried(subsearch, out))
            return true;
    }
    while (space_is_listed(space) && subsearch->drawn < space->listed_count) {
        config *picked =
            &space->listed[subsearch->drawn + random_below(&subsearch->random,
                                                           space->listed_count - subsearch->drawn)];
        *out = *picked;
        *picked = space->listed[subsearch->drawn];
        space->listed[subsearch->drawn++] = *out;
        if (!subsearch_has_seen(subsearch, out))
            return true;
    }
    subsearch->exhausted = space_is_listed(space);
    return false;
}

static bool by_annealing(subsearch *subsearch, config *out)
{
    for (uint64_t attempt = 0; subsearch->walker.time_us > 0 && attempt < NEIGHBOUR_TRIES;
         attempt++) {
        *out = change(subsearch, subsearch->walker.config, 1 + attempt / 24);
        if (is_untried(subsearch, out))
            return true;
    }
    return false;
}

/* The most promising configs so far, best first. */
typedef struct shortlist {
    subsearch *subsearch;
    config configs[1 + MOST_SPARES];
    double promises[1 + MOST_SPARES];
    size_t count, wanted;
} shortlist;

static void consider(shortlist *list, config config)
{
    if (!is_untried(list->subsearch, &config))
        return;
    for (size_t i = 0; i < list->count; i++)
        if (config_compare(&list->configs[i], &config) == 0)
            return;
    double promise = model_promise(list->subsearch->model, &config);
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
    const variant *variant = variant_of(list->subsearch);
    for (size_t p = 0; p < variant->param_count; p++) {
        config config = centre;
        size_t count = variant->params[p].value_count;
        for (size_t i = 0; i < count && i < MOST_VALUES; i++) {
            config.choices[p] =
                (uint16_t)(count <= MOST_VALUES ? i
                                                : random_below(&list->subsearch->random, count));
            consider(list, config);
        }
    }
}

/* The likeliest of a few random configs. */
static bool by_prior(subsearch *subsearch, config *out)
{
    enum { DRAWS = 10 };
    double best = -INFINITY;
    for (int i = 0; i < DRAWS; i++) {
        config next = any_config(subsearch);
        double prior =
            is_untried(subsearch, &next) ? model_prior(subsearch->model, &next) : -INFINITY;
        if (prior > best) {
            best = prior;
            *out = next;
        }
    }
    return isfinite(best);
}

/* The most promising of some random configs and some near the leaders, and then of its own
 * neighbours. */
static bool by_model(subsearch *subsearch, size_t spares, config *out)
{
    while (subsearch->spare_count > 0) {
        *out = subsearch->spares[--subsearch->spare_count];
        if (!subsearch_has_seen(subsearch, out))
            return true;
    }
    size_t known = subsearch->count - subsearch->pending;
    if (!subsearch->model)
        subsearch->model = model_create(&subsearch->space.candidate);
    if (known < FIRST_RESULTS || !isfinite(subsearch_best_us(subsearch)))
        return by_prior(subsearch, out);
    model_fit(subsearch->model, subsearch->observations, subsearch->count);

    shortlist list = {.subsearch = subsearch, .wanted = 1 + min_u64(spares, MOST_SPARES)};
    consider_neighbours(&list, subsearch->observations[0].config);
    for (int i = 0; i < NEAR_LEADERS; i++) {
        const observation *leader =
            &subsearch->observations[random_below(&subsearch->random, min_u64(LEADERS, known))];
        consider(&list, change(subsearch, leader->config, 1 + random_below(&subsearch->random, 3)));
    }
    for (int i = 0; i < FROM_ANYWHERE; i++)
        consider(&list, any_config(subsearch));
    for (int i = 0; i < CLIMBS && list.count > 0; i++)
        consider_neighbours(&list, list.configs[0]);
    for (size_t i = list.count; i > 1; i--)
        subsearch->spares[subsearch->spare_count++] = list.configs[i - 1];
    *out = list.configs[0];
    return list.count > 0;
}

/* The walk also serves a large space in which chance finds nothing new. */
ktune_status subsearch_propose(subsearch *subsearch, strategy strategy, size_t spares,
                               config *out_config, bool *out_found)
{
    *out_found = (strategy == STRATEGY_AUTO && by_model(subsearch, spares, out_config)) ||
                 (strategy == STRATEGY_ANNEALING && by_annealing(subsearch, out_config)) ||
                 ((strategy != STRATEGY_EXHAUSTIVE) && by_chance(subsearch, out_config));
    for (uint64_t steps = WALK_STEPS; !*out_found && !subsearch->exhausted && steps > 0;) {
        TRY(space_next(&subsearch->space, &subsearch->cursor, &steps, out_found));
        *out_config = subsearch->cursor.config;
        *out_found = *out_found && !subsearch_has_seen(subsearch, out_config);
        subsearch->exhausted = subsearch->cursor.ended;
    }
    return KTUNE_OK;
}
