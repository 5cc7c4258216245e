/* Tunes one problem: resumes from the database, searches on any number of identical devices, and
 * holds the final on one of them. */
#pragma once

#include "runtime/table.h"
#include "tuner/search/search.h"
#include "tuner/store/records.h"
#include "tuner/worker/pool.h"

typedef enum stage_kind {
    STAGE_SEARCH,  /* searches, and leaves the search open */
    STAGE_LEADERS, /* times the leaders, and nothing else */
    STAGE_FINAL    /* searches, and then picks the winner */
} stage_kind;

/* What is the same for all of a run's problems. Times are by seconds_now. */
typedef struct tuning {
    store *store;
    strategy strategy;
    uint64_t seed;
    bool more; /* searches on where an earlier run ended */
    bool quiet;
    bool by_energy;             /* the finals go to the least energy */
    bool names_models;          /* in its progress, since the run has several */
    const char *settings;       /* what makes this run the same as an earlier one */
    double hard_end, run_end;   /* of all searching, and of the run with its last final */
    size_t total;               /* of the problems */
    double shown_at;            /* of the latest line of progress */
    size_t measured;            /* trials, over the whole run */
    size_t unstored;            /* those of them that failed through the machine's fault */
    const char *first_unstored; /* and what the first of those said */
    double checking_seconds;    /* that the thorough check has taken */
    const table *table;         /* that the run will add to; NULL for none, and no incumbents */
    bool without_shipped_tables;
} tuning;

/* What one stage does at one problem. */
typedef struct step {
    const problem *problem; /* registered */
    stage_kind stage;
    uint64_t variants;
    uint64_t evals; /* the trials that the problem may have by the stage's end */
    entrant *leaders;
    size_t leader_count;
    double slice_end, target_end; /* of this problem's time, and of its target's */
    double most_final_seconds;
    double energy_seconds; /* that a final by energy may add to those */
    size_t sharers;        /* the pools that are expected to work at it */
} step;

/* A step that is under way. */
typedef struct session {
    tuning *tuning;
    const step *step;
    const problem *problem;
    search search;
    char spaces[MAX_SHORT_NAME];
    entrant fallback, holder; /* the default; and the previous winner, or what would run */
    bool has_fallback, has_holder;
    bool awaits_fallback,
        awaits_holder;     /* a winner must have beaten both, however short the time */
    bool was_searched;     /* to its end, by an earlier run */
    bool is_disturbed;     /* by the machine, so that the next run must come back to it */
    bool is_dry;           /* it has no more configs to hand out */
    uint64_t tried;        /* the trials that the problem has, from any run */
    uint64_t asked, quota; /* those that this step has started, and the most that it may */
    uint64_t awaited;      /* how many of its first are the default's and the holder's */
    double started;
    double halfway_us, halfway_at; /* the best time when half of the slice had passed */
} session;

/* How many trials of the problem count towards `evals`. */
uint64_t tune_count_trials(tuning *tuning, const problem *problem);

/* Free the session after a failure too. */
ktune_status session_open(tuning *tuning, const step *step, session *out_session);
void session_free(session *session);

/* Tries configs until the session is dry. Several pools may do so at once. */
ktune_status session_work(session *session, worker_pool *pool);

/* Follows all the work. At the last stage, the pool holds the final. */
ktune_status session_conclude(session *session, worker_pool *pool);

#define MOST_PROMISE 0.2
/* The share of the problem's time that more trials might save, as far as the latest ones suggest; 0
 * if there is nothing left to try. */
double session_promise(const session *session);

/* Holds a problem's final again, among the trials that it has. */
ktune_status tune_decide_again(tuning *tuning, const problem *problem, worker_pool *pool);

/* Returns once the trial is on disk. */
ktune_status commit_trial(store *store, const trial *trial);

/* In finals.c. Records the winner, if any config works. */
ktune_status hold_final(session *session, worker_pool *pool, double seconds);

#define MOST_ENERGY_SECONDS (10 * ENERGY_SECONDS)

/* A trial or a place in the final takes at least a check and two samples. */
enum { LEAST_LAUNCHES = 3 };
