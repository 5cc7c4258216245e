/* Workers that compile on all cores, ahead of the one that measures. */
#pragma once

#include "tuner/worker/worker.h"

typedef struct crew {
    worker workers[MAX_WORKERS]; /* the first measures */
    size_t compilers;
    /* By seconds_now; a feed may move them. At `pause_at` no more configs are measured, and
     * compiles are left to finish into the cache. At `stop_at` everything under way is dropped. */
    double pause_at, stop_at;
    job job;                      /* what is the same for every config */
    const char *name, *host_name; /* of its device in messages, and of the machine that has it */
    bool is_retired;              /* since its device has broken down */
} crew;

/* Where configs come from, and where their outcomes go. */
typedef struct feed {
    void *state;
    ktune_status (*next)(void *state, entrant *out_entrant, bool *out_found);
    ktune_status (*done)(void *state, const entrant *entrant, const outcome *outcome);
    void (*tick)(
        void *state); /* called a few times a second; may be NULL, as may `done` and `has_room` */
    bool (*has_room)(void *state, size_t under_way); /* for one more; it must be so for the first */
} feed;

void crew_init(crew *crew, const target *target, const struct target *host, size_t jobs,
               double timeout);
void crew_stop(crew *crew);

/* Has a new crew's workers run on another rank. */
void crew_move(crew *crew, struct remote *remote);

/* Fails if the device can't run even the simplest kernel. */
ktune_status crew_probe(crew *crew);

/* Has the measuring worker do a job. A crash, a timeout or a refusal counts only if it happens
 * again in a fresh worker. */
ktune_status crew_ask(crew *crew, const job *job, reply *out_reply);

/* A config at a shape. */
typedef struct placed_entrant {
    entrant entrant;
    shape shape;
    size_t skew; /* as in a fixture's setting */
} placed_entrant;

/* Compiles the programs of some configs into the cache, each once and on all cores. It starts none
 * after the time `until`, and tells how many of the configs, from the first on, it has got through.
 */
ktune_status crew_compile(crew *crew, const kernel *kernel, const placed_entrant *configs,
                          size_t count, double until, size_t *out_compiled);

/* The same in two steps, so that several kernels' compiles can overlap. */
ktune_status crew_start_compiles(crew *crew, const kernel *kernel, const placed_entrant *configs,
                                 size_t count);
void crew_await_compiles(crew *crew);
/* The same on the workers that are idle, and without waiting for them. */
ktune_status crew_compile_ahead(crew *crew, const kernel *kernel, const placed_entrant *configs,
                                size_t count);

/* Takes configs through crew->job until the feed has no more. An interrupt drops those under way.
 */
ktune_status crew_run(crew *crew, const feed *feed);
