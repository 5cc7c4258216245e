/* Decides which config of a kernel to try next. It knows nothing of devices: it is asked for
 * configs and told their times. */
#pragma once

#include "tuner/measure/outcome.h"
#include "tuner/search/space.h"

typedef enum strategy { STRATEGY_AUTO, STRATEGY_EXHAUSTIVE, STRATEGY_RANDOM, STRATEGIES } strategy;
extern const char *const strategy_names[STRATEGIES];

typedef struct timed_entrant {
    entrant entrant;
    double time_us;
} timed_entrant;

/* One variant's share of the search. */
typedef struct lane {
    size_t variant;
    space space;
    cursor cursor;
    size_t drawn; /* of a listed space, whose list is shuffled that far */
    bool exhausted;
    double best_us, effort;
} lane;

typedef struct search {
    strategy strategy;
    uint64_t random;
    lane *lanes;
    entrant *hints;
    timed_entrant *results; /* of the configs that work, fastest first */
    uint64_t *seen;         /* a hash set */
    size_t lane_count, hint_count, next_hint, result_count, seen_count, seen_capacity;
} search;

/* `variants` has a bit for each that may be searched. Free the search after a failure too. */
ktune_status search_create(const kernel *kernel, const target *target, const shape *shape,
                           uint64_t variants, strategy strategy, uint64_t seed, search *out_search);
void search_free(search *search);

bool search_contains(search *search, const entrant *entrant);

/* Hints are tried first, in order. */
void search_hint(search *search, const entrant *entrant);

/* Never gives a config that it has given or been told of. Finds none once the spaces are used up,
 * or at the time `until`. */
ktune_status search_ask(search *search, double until, entrant *out_entrant, bool *out_found);

/* A config that failed has an infinite time. */
void search_tell(search *search, const entrant *entrant, double time_us);

bool entrant_equal(const entrant *a, const entrant *b);
uint64_t random_below(uint64_t *state, uint64_t count);
