/* The tuner's handle on a worker process. One is started when it is first needed, and again after
 * it has failed. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "tuner/support/interrupt.h"
#include "tuner/worker/protocol.h"

enum { MAX_WORKERS = 257, USUAL_MOST_JOBS = 32 };

typedef struct worker {
    progress *progress;
    size_t jobs;
    double timeout;  /* for one compile or launch */
    double patience; /* as in its job */
    int entrant;     /* the finalist that it was at when it last replied */
    pid_t pid;       /* 0 while there is no process */
    int socket, log;
    char device[MAX_SHORT_NAME]; /* of its job */
    bool busy;

    uint32_t place;        /* in its pool, where that is on another rank */
    struct remote *remote; /* else NULL */
    uint64_t order;        /* the number of its latest; 0 once it is stopped */
} worker;

/* The way to a device's workers on another rank. Its functions stand in for those below. */
typedef struct remote {
    int rank;
    uint32_t box;
    uint64_t orders; /* so far */
    void (*submit)(worker *worker, const job *job);
    void (*stop)(worker *worker);
    int (*wait)(worker *workers, size_t count, double until, reply *out_reply);
} remote;

/* From that time on, a worker that is kept waiting for its device by another tuner fails. */
void stop_waiting_at(double time);
double seconds_spent_waiting(void);

/* Lets other threads run meanwhile. It may return early, and says whether the result is valid. */
bool poll_in_turn(struct pollfd *descriptors, size_t count, double until);

ktune_status worker_submit(worker *worker, const job *job);

/* Waits until a busy worker replies, dies or passes its deadline, each of which gives a reply.
 * Returns its index, or NOT_SET at the time `until` or on an interrupt. */
int workers_wait(worker *workers, size_t count, double until, reply *out_reply);

/* The same for workers of this process, but also gives NOT_SET once `bell` is readable. */
int workers_watch(worker *workers, size_t count, double until, int bell, reply *out_reply);

/* Submits and waits. A reply whose status is a failure sets the error message. */
ktune_status worker_ask(worker *worker, const job *job, reply *out_reply);
void worker_stop(worker *worker);
