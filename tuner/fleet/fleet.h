/* The devices of a run, on all of its ranks, in a model group for each model. */
#pragma once

#include "tuner/fleet/census.h"
#include "tuner/fleet/remote.h"
#include "tuner/worker/pool.h"

/* A device, and the rank whose workers use it. */
typedef struct placed_device {
    const member *member;
    const device *device;
    remote remote; /* its rank is 0 for this process's own */
    size_t jobs;   /* its share of the rank's compiles */
} placed_device;

typedef struct model_group {
    placed_device
        *placed_devices; /* the first has the drivers that most have, and stands for them all */
    size_t count;
} model_group;

typedef struct fleet {
    const member *members; /* the first is this process */
    placed_device *placed_devices;
    model_group *model_groups; /* the GPUs' come first */
    size_t member_count, placed_device_count, model_group_count;
    bool is_named; /* each device was asked for by its name */
} fleet;

typedef struct fleet_request {
    const char *devices, *backends; /* as on the command line, or NULL */
    size_t jobs;                    /* for each node; 0 for one on each core */
    double timeout;
} fleet_request;

ktune_status fleet_gather(const fleet_request *request, fleet *out_fleet);
void fleet_free(fleet *fleet);

/* A line on how many devices, ranks and compiles it has. */
void model_group_describe(const fleet *fleet, const model_group *model_group, FILE *stream);

/* A pool for each of the model group's placed devices whose times would be those of `target`, which
 * is the first placed device's. Warns of the others. The caller stops and frees the pools. */
worker_pool *model_group_pools(const fleet *fleet, const model_group *model_group,
                               const target *target, double timeout, size_t *out_count);
