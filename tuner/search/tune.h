/* Tunes one problem: resumes from the database, searches, and holds the final. */
#pragma once

#include "tuner/search/search.h"
#include "tuner/store/records.h"
#include "tuner/worker/crew.h"

typedef struct tuning {
    store *store;
    crew *crew;
    strategy strategy;
    uint64_t seed, evals, variants;
    bool more;
    const char *settings; /* what makes this run the same as an earlier one */
    /* By seconds_now: when to stop asking for configs, and when to drop those under way. */
    double slice_end, hard_end, run_end;
    size_t position, total; /* of this problem in the run */
    size_t measured;        /* trials, over the whole run */
} tuning;

/* The problem is registered. */
ktune_status tune_problem(tuning *tuning, const problem *problem);
