/* The stages that time at one shape what leads at others, which is what the rule learns from. */
#pragma once

#include "tuner/schedule/schedule.h"

/* Both take the entries' steps as planned, and end by the time `end`. */

/* Times at every shape the configs that together serve all shapes best, up to `most` of them. */
ktune_status time_overall_leaders(schedule *schedule, size_t most, double end);

/* Times at each shape the fastest configs of the nearest ones, among which the rule will choose. */
ktune_status time_nearby_leaders(schedule *schedule, double end);
