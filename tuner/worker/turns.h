/* Lets several devices be driven at once by code that simply waits for its workers. Each task has a
 * thread, but only the one whose turn it is runs, so nothing that they share needs a lock. A thread
 * leaves its turn to wait, and never with a query or a transaction open. */
#pragma once

#include "backends/support/status.h"

/* Runs task(state, 0) to task(state, count - 1), the first on this thread, and gives the first
 * failure once all have ended. */
ktune_status in_turns(size_t count, ktune_status (*task)(void *state, size_t index), void *state);

void turn_leave(void);
void turn_take(void);

/* The threads that are ready, and wait only for their turn. */
size_t turn_queue_length(void);

/* Lets every thread that is ready go first. */
static inline void turn_pass(void)
{
    turn_leave();
    turn_take();
}
