/* The operations, which loops.simd.c provides for each instruction set. */
#pragma once

#include "kernels/common/cpu/map.h"
#include "kernels/common/cpu/walk.h"

typedef struct elementwise_loops {
    map_function *map;
    walk_function *walk;
} elementwise_loops;
