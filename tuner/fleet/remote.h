/* Rank 0's side of workers that run on another rank, whose relay starts them and keeps their
 * deadlines. */
#pragma once

#include "tuner/worker/worker.h"

/* The way to one device's workers. */
typedef struct remote {
    int rank;
    uint32_t box;
    uint64_t orders; /* so far */
} remote;

/* Which worker is meant, and which order, since one that was stopped may have replied already. */
typedef struct address {
    uint32_t box, place;
    uint64_t number;
} address;

typedef struct order {
    address address;
    double timeout;
    job job;
} order;

typedef struct answer {
    address address;
    int entrant;
    reply reply;
} answer;

/* As the functions of worker.h, which call them. */
void remote_submit(worker *worker, const job *job);
void remote_stop(worker *worker);
int remote_wait(worker *workers, size_t count, double until, reply *out_reply);
