/* Changes to a fixture's inputs, whose effect on the results tells how exact those can be. */
#pragma once

#include "tuner/measure/host_copy.h"

/* A shift moves each input by about this share of its usual size. */
#define SHIFT_SHARE 0x1p-6

typedef enum perturbation {
    SHIFT_FLOATS,
    SHIFT_INTEGERS, /* by 1 */
    NUDGE_FLOATS,   /* in their last bits, which shows ties and thresholds */
    CHANGE_ENDS,    /* of the longest inputs, which shows how many results depend on one element */
    CLEAR_SPARSE    /* leaves only the background of sparse inputs */
} perturbation;

/* Changes a copy of all operands, within their ranges, and says whether any element changed. Of
 * two nudges in a row, the second is the opposite of the first. */
bool perturb(const fixture *fixture, perturbation kind, uint32_t round, host_copy *copy);
