/* A variant's configs that pass its constraints and the device's limits, at one shape. Only a small
 * space is held in memory. */
#pragma once

#include "kernels/engine/candidate.h"

enum { MAX_RULES = MAX_CONSTRAINTS + DEVICE_RULES };

/* A walk that sets the parameters in order, and applies each rule as soon as it can. */
typedef struct cursor {
    config config;
    size_t depth; /* how many parameters are set */
    bool at_found, ended;
    ktune_status limits[DEVICE_RULES]; /* found on the way, and acted on after all constraints */
    double valid, removed[MAX_RULES];
} cursor;

typedef struct space {
    candidate candidate;
    size_t rule_depths[MAX_RULES];
    double below[MAX_PARAMS + 1]; /* the configs under a node of each depth; [0] is all of them */
    cursor survey;                /* its counts are complete if it has ended */
    config *listed, *over_limit;  /* the first of each kind */
    size_t listed_count, over_limit_count;
    const config *recorded; /* all of a space that a file lists, sorted; else NULL */
} space;

/* Surveys the space for at most that many steps. A failure is a fault in the manifest. */
ktune_status space_create(const candidate *candidate, uint64_t steps, space *out_space);
/* A space of just these configs, which are sorted by config_compare and outlive it. */
void space_from_list(const variant *variant, const config *configs, size_t count, space *out_space);
int config_compare(const void *a, const void *b);

void space_free(space *space);

static inline bool space_is_listed(const space *space)
{
    return space->survey.ended && (double)space->listed_count == space->survey.valid;
}

/* Moves to the next config of the space, and takes the steps from *steps. Finds none if those run
 * out, or if the cursor ends. */
ktune_status space_next(space *space, cursor *cursor, uint64_t *steps, bool *out_found);

bool space_contains(space *space, const config *config);

/* "N of M configs", and then a line for each rule that removed some. */
void space_describe(const space *space, FILE *stream);
