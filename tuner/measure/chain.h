/* Times a call as a graph runs it: back to back with others, each on data that no cache holds. */
#pragma once

#include "tuner/measure/fixture.h"

/* Gives one call's share of the chain's time. The last call is on the fixture's own buffers. */
ktune_status chain_time(fixture *fixture, const call *call, double *out_us);
