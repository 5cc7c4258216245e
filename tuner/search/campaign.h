/* Shares one target's time among its problems, in stages that leave the selector enough to learn
 * from: the configs that lead at some shape are timed at all of them. */
#pragma once

#include "tuner/search/tune.h"
#include "tuner/select/cover.h"

typedef struct campaign_entry {
    problem problem;         /* registered */
    uint64_t variants;       /* a bit for each that may be tried */
    uint64_t earlier;        /* trials that do not count against the run's evals */
    double us;               /* of a call: the best so far, or a guess */
    double promise;          /* negative until it has been searched */
    uint64_t led[MAX_COVER]; /* in a kernel's first entry, the keys of the leaders timed so far */
    size_t led_count;
    ktune_status status; /* of its last stage, with the message of a failure */
    const char *message;
} campaign_entry;

typedef struct campaign {
    tuning *tuning;
    crew *crews;             /* one for each of the identical devices */
    campaign_entry *entries; /* a kernel's are together */
    size_t crew_count, count;
    uint64_t evals;
    double end;
    bool has_weights; /* so that time goes by calls times duration; else all shapes count alike */
    /* Told of each problem at the end, or of why it had no final. Its failure ends the campaign.
     */
    ktune_status (*decided)(void *state, const problem *problem, ktune_status status);
    void *state;
} campaign;

ktune_status campaign_run(campaign *campaign);
