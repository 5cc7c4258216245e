/* One variant's share of a search, and the strategies that pick its next config. */
#pragma once

#include "tuner/search/model.h"
#include "tuner/search/space.h"

typedef enum strategy {
    STRATEGY_AUTO,
    STRATEGY_EXHAUSTIVE,
    STRATEGY_RANDOM,
    STRATEGY_ANNEALING,
    STRATEGIES
} strategy;
extern const char *const strategy_names[STRATEGIES];

enum { MOST_SPARES = 15 };

typedef struct subsearch {
    size_t variant;
    space space;
    uint64_t random;
    bool exhausted;
    double effort;

    observation *observations; /* fastest first, then failures, then those pending */
    uint64_t *seen;            /* a hash set of them */
    size_t count, pending, seen_capacity;

    cursor cursor;
    size_t drawn;       /* of a listed space, whose list is shuffled that far */
    observation walker; /* where annealing stands */
    model *model;
    config spares[MOST_SPARES]; /* the model's runners-up, with the best last */
    size_t spare_count;
} subsearch;

void subsearch_free(subsearch *subsearch);
double subsearch_best_us(const subsearch *subsearch);
bool subsearch_has_seen(const subsearch *subsearch, const config *config);

/* With a NaN for a config that has been handed out, and later with its time. */
void subsearch_note(subsearch *subsearch, const config *config, double time_us);

/* In strategies.c. May find nothing without being exhausted, in a space that is nearly empty. */
ktune_status subsearch_propose(subsearch *subsearch, strategy strategy, size_t spares,
                               config *out_config, bool *out_found);

uint64_t random_below(uint64_t *state, uint64_t count);
