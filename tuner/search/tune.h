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
    bool scouting;        /* a first look, which holds no final and leaves the search open */
    const char *settings; /* what makes this run the same as an earlier one */
    /* By seconds_now: the ends of this problem's time, of its target's, of all searching, and of
     * the run with its last final. */
    double slice_end, target_end, hard_end, run_end;
    size_t position, total; /* of this problem in the run */
    size_t measured;        /* trials, over the whole run */
} tuning;

/* The problem is registered. Gives the share of its time that more trials might save, as far as the
 * latest ones suggest; 0 if there is nothing left to try. */
ktune_status tune_problem(tuning *tuning, const problem *problem, double *out_promise);
