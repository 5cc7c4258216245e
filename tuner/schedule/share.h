/* Shares one stage of a schedule among identical devices. Each device takes a problem of its own
 * while any is left, which spares the others making its reference, and then joins one that is under
 * way. */
#pragma once

#include "tuner/schedule/schedule.h"

/* A shorter search would end before its first compiles do. */
#define LEAST_SEARCH_SECONDS 1.5

/* Takes the step of each entry that has a claim, by the time `end`, and notes in the entry how it
 * went. A problem that can't be tuned does not stop the others; only the database's failure does.
 */
ktune_status share_stage(schedule *schedule, double end);
