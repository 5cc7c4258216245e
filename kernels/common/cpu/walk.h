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
    ktune_dtype input_type, type; /* which one real holds */
    uint32_t operation;
    char *data[WALK_INPUTS + 1]; /* an unused input has steps of 0 */
    walk_axis axes[WALK_AXES];   /* innermost first; those that are left over have a size of 1 */
} walk;

/* What walk_run makes of that. The first two axes are a tile's columns and rows, and `tiles` has
 * axes that count tiles instead. */
typedef struct walk_plan {
    walk walk;
    walk_axis tiles[WALK_AXES];
    size_t rows, columns, count, job_tiles;
} walk_plan;

/* A team_job over a walk_plan, which walk_loop.h defines. */
typedef void walk_function(const void *plan, size_t job);

void walk_run(const host_call *call, size_t threads, const walk *walk, walk_function *function);
