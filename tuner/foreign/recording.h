/* Results that another tuner recorded: a Kernel Tuner cache, T4 results or KTT's JSON. */
#pragma once

#include "tuner/measure/outcome.h"

typedef struct record {
    config config; /* first, so that records compare as configs do */
    trial_status status;
    double time_us;
} record;

typedef struct recording {
    const char *path, *tool, *device, *kernel, *shape;
    variant variant; /* only its parameters */
    record *records; /* sorted by config_compare, one for each config */
    size_t count;
} recording;

ktune_status recording_read(const char *path, recording *out_recording);
