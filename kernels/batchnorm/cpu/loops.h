/* batchnorm's inner loops, for one instruction set and one real. */
#pragma once

#include <stdalign.h>

#include "kernels/common/cpu/map.h"

enum { INPUT_X, INPUT_MEAN, INPUT_FACTOR, INPUT_BIAS, INPUT_COUNT };

/* With a little more room, the three arrays are not whole pages apart, which would stall loads. */
enum { MOMENT_COLUMNS = 512, MOMENT_ROOM = MOMENT_COLUMNS + 32 };

/* For each column of some rows, as reals: how many numbers it has had, their mean, and the sum of
 * their squared deviations from it. They start as zeros. */
typedef struct column_moments {
    alignas(LINE_BYTES) double counts[MOMENT_ROOM], means[MOMENT_ROOM], squares[MOMENT_ROOM];
} column_moments;

typedef struct batchnorm_loops {
    map_function *normalize; /* x has the result's type, and the other inputs are reals */
    void (*add_row)(column_moments *moments, ktune_dtype type, const void *row, size_t count);
} batchnorm_loops;
