/* The error that each element of a user's kernel may have. docs/checking.md has the formulas.
 *
 * A user's reference says nothing of its own rounding. A bound therefore starts in proportion to
 * its element, which is too tight where large terms cancel. Only when a result misses its bound
 * does the reference run again, on changed inputs, to learn how large the terms of each element
 * are. */
#pragma once

#include "tuner/measure/compare.h"
#include "tuner/measure/host_copy.h"

typedef struct tolerance tolerance;

/* Gives the fixture its tolerance, and its outputs their first bounds. */
ktune_status tolerance_create(fixture *fixture, const host_copy *expected);
void tolerance_free(tolerance *tolerance);

/* Takes one more step that might show the fault to be mere rounding, if there is one left. Bounds
 * only ever grow, and what a config computed has no say in them. */
ktune_status tolerance_refine(fixture *fixture, const fault *fault, bool *out_refined);

/* For outputs whose tolerance limits the sum of their errors. */
ktune_status tolerance_check_totals(fixture *fixture, fault *out_fault);
