/* The tuner's handle on a worker process. One is started when it is first needed, and again after
 * it has failed. */
#pragma once

#include <sys/types.h>

#include "tuner/worker/protocol.h"

enum { MAX_WORKERS = 257 };

typedef struct worker {
    progress *progress;
    size_t jobs;
    double timeout; /* for one compile or launch */
    int entrant;    /* the finalist that it was at when it last replied */
    pid_t pid;      /* 0 while there is no process */
    int socket, log;
    bool busy;
} worker;

/* Makes Ctrl-C and SIGTERM end the waits below. */
void catch_interrupts(void);
bool interrupted(void);

ktune_status worker_submit(worker *worker, const job *job);

/* Waits until a busy worker replies, dies or passes its deadline, each of which gives a reply.
 * Returns its index, or NOT_SET at the time `until` or on an interrupt. */
int workers_wait(worker *workers, size_t count, double until, reply *out_reply);

/* Submits and waits. A reply whose status is a failure sets the error message. */
ktune_status worker_ask(worker *worker, const job *job, reply *out_reply);
void worker_stop(worker *worker);
