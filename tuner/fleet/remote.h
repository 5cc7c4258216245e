/* Rank 0's side of workers that run on another rank, whose relay starts them and keeps their
 * deadlines. */
#pragma once

#include "tuner/worker/worker.h"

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

/* Gives a remote, whose rank is set, its box and its functions. */
void remote_connect(remote *remote);
