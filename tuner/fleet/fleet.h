/* The devices of a run, on all of its ranks, in a team for each model. */
#pragma once

#include "tuner/fleet/census.h"
#include "tuner/fleet/remote.h"
#include "tuner/worker/crew.h"

/* A device, and the rank whose workers use it. */
typedef struct station {
    const member *member;
    const device *device;
    remote remote; /* its rank is 0 for this process's own */
    size_t jobs;   /* its share of the rank's compiles */
} station;

typedef struct team {
    station *stations; /* the first has the drivers that most have, and stands for them all */
    size_t count;
} team;

typedef struct fleet {
    const member *members; /* the first is this process */
    station *stations;
    team *teams; /* the GPUs' come first */
    size_t member_count, station_count, team_count;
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
void team_describe(const fleet *fleet, const team *team, FILE *stream);

/* A crew for each of the team's stations whose times would be those of `target`, which is the first
 * station's. Warns of the others. The caller stops and frees the crews. */
crew *team_crews(const fleet *fleet, const team *team, const target *target, double timeout,
                 size_t *out_count);
