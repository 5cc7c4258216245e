/* Shares one target's time among its problems, in stages that leave the selector enough to learn
 * from: the configs that lead at some shape are timed at all of them. */
#pragma once

#include "tuner/schedule/session.h"
#include "tuner/select/cover.h"

typedef struct schedule_entry {
    problem problem;         /* registered */
    uint64_t variants;       /* a bit for each that may be tried */
    uint64_t earlier;        /* trials that do not count against the run's evals */
    double us;               /* of a call: the best so far, or a guess */
    double promise;          /* negative until it has been searched */
    uint64_t led[MAX_COVER]; /* in a kernel's first entry, the keys of the leaders timed so far */
    size_t led_count;
    step step;           /* at this stage */
    double claim;        /* on the stage's time; with none, the entry is passed by */
    ktune_status status; /* of its last stage, with the message of a failure */
    const char *message;
} schedule_entry;

typedef struct schedule {
    tuning *tuning;
    worker_pool *pools;      /* one for each of the identical devices */
    schedule_entry *entries; /* a kernel's are together */
    size_t pool_count, count;
    uint64_t evals;
    double end;
    bool has_weights; /* so that time goes by calls times duration; else all shapes count alike */
    /* Told of each problem at the end, or of why it had no final. Its failure ends the schedule.
     */
    ktune_status (*decided)(void *state, const problem *problem, ktune_status status);
    void *state;
} schedule;

ktune_status schedule_run(schedule *schedule);

/* The entries from `first` on that are of one kernel. */
size_t schedule_count_of_kernel(const schedule *schedule, size_t first);
