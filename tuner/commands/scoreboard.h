/* The end of a benchmark against the fastest peers: each group's mean, and the worst shapes. */
#pragma once

#include <stdio.h>

#include "tuner/commands/task_list.h"

typedef struct score {
    const task *task;
    const char *shape, *peer;
    double time_us, peer_time_us;
} score;

/* A group is the scores of one kernel and type on one backend, which come together. Reorders them.
 */
void scoreboard_print(score *scores, size_t count, FILE *stream);
