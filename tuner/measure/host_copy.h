/* A fixture's operands in the host's memory, and a user's reference run on them. */
#pragma once

#include "tuner/measure/fixture.h"

typedef struct host_copy {
    ktune_buffer arrays[MAX_ARGS];
} host_copy;

typedef enum copied {
    COPY_INITIAL,
    COPY_ALL_RESULTS,
    COPY_INITIAL_OUTPUTS,
    COPY_EXPECTED,
    COPY_RESULTS
} copied;

/* All but the first two take only the outputs. Free the copy after a failure too. */
ktune_status host_copy_make(const fixture *fixture, copied what, host_copy *out_copy);
void host_copy_free(const fixture *fixture, host_copy *copy);

/* Sorts the outputs that may come in any order, so that they can be compared. */
void host_copy_sort(const fixture *fixture, const host_copy *copy);
/* The same for the results in the fixture itself. */
ktune_status host_sort_results(const fixture *fixture);

/* Makes the copy's outputs the expected ones. */
ktune_status host_copy_expect(const fixture *fixture, const host_copy *copy);

/* These take a copy of all operands, leave the results in it, and keep the fixture as it is. With
 * no reference, the first runs the default config too. Only a function can be known exact.
 */
ktune_status host_copy_run_reference(fixture *fixture, worker_step step, host_copy *copy,
                                     bool *out_is_exact);
ktune_status host_copy_run_default(fixture *fixture, worker_step step, host_copy *copy);
