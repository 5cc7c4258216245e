/* What run.c sets up, and run_parts.c works through. */
#pragma once

#include "tuner/commands/agenda.h"
#include "tuner/commands/summary.h"
#include "tuner/fleet/fleet.h"
#include "tuner/foreign/t1.h"
#include "tuner/search/tune.h"

/* One device model's part of the run. */
typedef struct part {
    struct run *run;
    const team *team;
    agenda agenda;
    size_t first_position;
    double end;
} part;

typedef struct run {
    options *options;
    t1_settings t1;
    fleet fleet;
    part *parts; /* the GPUs' come first */
    size_t part_count;
    store store;
    tuning tuning;
    summary summary;
    table table; /* the one beside the database, as the run found it */
    double started, budget;
} run;

ktune_status run_parts(run *run);
