/* Tunes one problem: resumes from the database, searches, and holds the final. */
#pragma once

#include "tuner/search/search.h"
#include "tuner/store/records.h"
#include "tuner/worker/crew.h"

typedef enum stage_kind {
    STAGE_SEARCH,  /* searches, and leaves the search open */
    STAGE_LEADERS, /* times the leaders, and nothing else */
    STAGE_FINAL    /* searches, and then picks the winner */
} stage_kind;

typedef struct tuning {
    store *store;
    crew *crew;
    strategy strategy;
    uint64_t seed, variants;
    uint64_t evals; /* the trials that the problem may have by the stage's end */
    bool more;      /* searches on where an earlier run ended */
    stage_kind stage;
    const entrant *leaders;
    size_t leader_count;
    bool quiet;
    const char *settings; /* what makes this run the same as an earlier one */
    /* By seconds_now: the ends of this problem's time, of its target's, of all searching, and of
     * the run with its last final. */
    double slice_end, target_end, hard_end, run_end;
    double most_final_seconds;
    size_t position, total; /* of this problem in the run */
    double shown_at;        /* of the latest line of progress */
    size_t measured;        /* trials, over the whole run */
} tuning;

/* How many trials of the problem count towards `evals`. */
uint64_t tune_count_trials(tuning *tuning, const problem *problem);

/* The problem is registered. Gives the share of its time that more trials might save, as far as the
 * latest ones suggest; 0 if there is nothing left to try. */
ktune_status tune_problem(tuning *tuning, const problem *problem, double *out_promise);
