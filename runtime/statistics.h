/* The times of a device's calls, for each config. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "kernels/engine/call.h"

typedef struct statistics {
    atomic_bool is_on;
    pthread_mutex_t mutex;
    struct tally *tallies;
    size_t count;
} statistics;

/* Launches the plan's call, and adds it to its device's statistics. */
ktune_status statistics_launch(const ktune_plan *plan, queue *queue, const ktune_buffer *buffers,
                               ktune_buffer workspace);
void statistics_free(statistics *statistics);
