/* What run.c sets up, and run_parts.c works through. */
#pragma once

#include "tuner/commands/summary.h"
#include "tuner/commands/task_list.h"
#include "tuner/fleet/fleet.h"
#include "tuner/foreign/t1.h"
#include "tuner/schedule/session.h"

/* One device model's part of the run. */
typedef struct part {
    struct run *run;
    const model_group *model_group;
    task_list task_list;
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
