/* The errors that are allowed where the reference is a user's, and so says nothing of its own. */
#pragma once

#include "tuner/measure/fixture.h"

/* `depth` is how many terms an output may be the sum of. Refuses an output that is all unwritten.
 */
ktune_status tolerance_bounds(const kernel *kernel, const operand *operand, value *slots,
                              double depth, const void *expected, float *out_bounds);
