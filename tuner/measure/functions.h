/* Calls a user's functions on the host. */
#pragma once

#include "tuner/measure/compare.h"
#include "tuner/measure/host_copy.h"

/* With the first variant's defaults. A function that does not build is KTUNE_INVALID. */
ktune_status function_prepare(const fixture *fixture, const variant *function, call *out_call);

/* Runs a prepared function on the copy. It is exact if it rounded nothing. */
ktune_status function_run(const fixture *fixture, const call *call, const host_copy *copy,
                          bool *out_is_exact);

/* Has `inputs` write the buffers that it fills, with a seed for the fixture's data set. */
ktune_status function_fill_inputs(fixture *fixture);

/* Shows the judge the inputs, and the results and the scalars of the call that has just run. */
ktune_status function_judge(fixture *fixture, const call *judged, fault *out_fault);
