/* Shares one stage's visits among identical devices. Each takes a problem of its own while any is
 * left, which spares the others making its reference, and then joins one that is under way. */
#pragma once

#include "tuner/search/tune.h"

/* A shorter search would end before its first compiles do. */
#define LEAST_SEARCH_SECONDS 1.5

typedef struct stop {
    visit visit;  /* the tour sets its times */
    double claim; /* on the tour's time; with none, it is passed by */
} stop;

typedef struct tour {
    tuning *tuning;
    crew *crews;
    size_t crew_count;
    stop *stops;
    size_t count;
    double end;
    /* Told of each visit once it is over, or of why it failed. Its failure ends the tour. */
    ktune_status (*ended)(void *state, size_t index, const session *session, ktune_status status);
    void *state;
} tour;

ktune_status tour_run(const tour *tour);
