/* Chooses a config for a shape: the first that is legal, in the order of tiers.h. */
#pragma once

#include "kernels/engine/candidate.h"
#include "runtime/catalog.h"

typedef struct choice {
    entrant entrant;
    ktune_tier tier;
    const kt_identity *tuned_on; /* NULL for the default */
    double us;                   /* expected; 0 if unknown */
    bool is_aged;                /* its variant has changed since it was timed */
} choice;

typedef struct question {
    const catalog_kernel *kernel;
    const target *target;
    const shape *shape;        /* complete */
    const uint8_t *alignments; /* NULL for full ones */
    /* A last test, or NULL. A config that does not load on this device is refused too. */
    ktune_status (*load)(void *state, candidate *candidate);
    void *state;
} question;

ktune_status selection_choose(const question *question, choice *out_choice);

/* Hears of each config in its turn, with whether it is legal, until it gives true. */
typedef bool listener(void *state, const choice *offered, candidate *candidate,
                      ktune_status status);
void selection_follow(const question *question, listener *listen, void *state);
/* In explain.c. Tells of a choice, and of the configs that were refused before it or came close
 * after it. */
void selection_explain(const question *question, const choice *choice, FILE *stream);

/* What the rule sees of a shape. */
kt_problem describe_problem(candidate *candidate, const shape *shape);
