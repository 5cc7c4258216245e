/* A walk makes each element of a result from one element of each input, whatever their strides.
 *
 * It goes through tiles of two axes. One is the result's innermost. The other is one along which
 * an input runs, if that does not run along the first, so that its part of a tile is transposed. */
#pragma once

#include "backends/program.h"
#include "kernels/common/cpu/product/micro_kernels.h"

enum { WALK_AXES = 6, WALK_INPUTS = 2, WALK_TILE = 4096 };

/* Steps are in elements: those of the inputs, and then the result's. */
typedef struct walk_axis {
    size_t size, steps[WALK_INPUTS + 1];
} walk_axis;

typedef struct walk {
    const micro_kernels *kernels;
    ktune_dtype input_type, type;
    uint32_t operation;
    char *data[WALK_INPUTS + 1]; /* an unused input has steps of 0 */
    walk_axis axes[WALK_AXES];   /* innermost first; those that are left over have a size of 1 */
} walk;

/* Does one tile. The first two axes are its columns and rows, and it begins at those offsets from
 * the data, in elements. */
typedef void walk_function(const walk *walk, const size_t *offsets, size_t rows, size_t columns);

void walk_run(const host_call *call, size_t threads, const walk *walk, walk_function *function);
