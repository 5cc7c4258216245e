/* The processors that this process may really use. */
#pragma once

#include <sched.h>
#include <stdint.h>

/* Of any of its threads, and of OpenMP's places: OpenMP may have bound this thread to one. */
void cores_allowed(cpu_set_t *out_cores);

/* How many cores' worth of time its control groups allow, at least 1; UINT64_MAX with no quota. */
uint64_t cores_in_quota(void);

/* Runs `work` on a thread for each core that the process may use, up to `most`, and waits for them.
 * Their stacks are large enough for a compiler. */
void cores_run(size_t most, void *(*work)(void *state), void *state);
