/* What a worker is doing, in memory that it shares with the tuner. The tuner gives each step its
 * deadline, and blames a config only for the steps that are the config's own. */
#pragma once

#include <sys/file.h>

#include "backends/support/clock.h"

typedef enum worker_step {
    STEP_SETUP,     /* opening the device, making data */
    STEP_WAITING,   /* for another tuner to finish with the device */
    STEP_REFERENCE, /* computing it */
    STEP_DEFAULT,   /* running the default config as the reference */
    STEP_COMPILE,
    STEP_LAUNCH,
    STEP_PROBE, /* our own work after a launch, which fails only if that launch did harm */
    STEP_REFINE /* running the reference again, since a result has missed its bound */
} worker_step;

typedef struct progress {
    _Atomic double since;
    _Atomic int step, entrant;
    int lock; /* the worker's open file by which tuners take turns at the device, or -1 */
} progress;

static inline void progress_begin(progress *progress, worker_step step)
{
    progress->since = seconds_now();
    progress->step = step;
}

/* `operation` is flock's. */
static inline void progress_take_turn(progress *progress, int operation, worker_step then)
{
    progress_begin(progress, STEP_WAITING);
    flock(progress->lock, operation);
    progress_begin(progress, then);
}
