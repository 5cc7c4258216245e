/* Decides which config of a kernel to try next. It knows nothing of devices: it is asked for
 * configs and told their times. */
#pragma once

#include "tuner/measure/outcome.h"
#include "tuner/search/subsearch.h"

typedef struct timed_entrant {
    entrant entrant;
    double time_us;
} timed_entrant;

typedef struct search {
    strategy strategy;
    subsearch *subsearches;
    entrant *hints;
    timed_entrant *results; /* of the configs that work, fastest first */
    size_t subsearch_count, hint_count, next_hint, result_count;
    /* When the model is next consulted, it also picks this many configs for later. That saves time,
     * but they profit from no newer result. */
    size_t spares;
} search;

/* `variants` has a bit for each that may be searched. Free the search after a failure too. */
ktune_status search_create(const kernel *kernel, const target *target, const shape *shape,
                           uint64_t variants, strategy strategy, uint64_t seed, search *out_search);
/* Of one variant, whose space the search takes over. */
search search_of_space(const space *space, strategy strategy, uint64_t seed);
void search_free(search *search);

bool search_contains(search *search, const entrant *entrant);

/* Hints are tried first, in order. One of a variant that is not searched is always handed out. */
void search_hint(search *search, const entrant *entrant);

/* Never gives a config that it has given or been told of. Finds none once the spaces are used up,
 * or at the time `until`. */
ktune_status search_ask(search *search, double until, entrant *out_entrant, bool *out_found);

/* About how many more configs it can give; infinite if its spaces are too large to count. */
double search_left(const search *search);

/* A config that failed has an infinite time. */
void search_tell(search *search, const entrant *entrant, double time_us);
