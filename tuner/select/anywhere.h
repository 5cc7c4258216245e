/* The configs for a device that is like none that was tuned. */
#pragma once

#include "tuner/select/timings.h"

enum { MAX_RUNGS = 32 };

/* First the config with the least worst-case loss over all of the timings, which are of one kernel;
 * then, in the same order, each that asks less of a device or a shape than all before it. */
size_t anywhere_ladder(const timings *const *all, size_t count, timed_config out_rungs[MAX_RUNGS]);

/* The guards that a config has in any of the timings, or NULL. */
const char *guards_everywhere(const timings *const *all, size_t count, uint64_t key);
