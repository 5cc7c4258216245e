/* Reads the lists of values that parameters and shapes take. */
#pragma once

#include "kernels/engine/kernel.h"
#include "tuner/manifest/document.h"

/* The values of a YAML list, or of an expression such as range(8, 65, 8). A scalar that is no
 * expression is text. */
const value *parse_values(const node *node, size_t *out_count);
