/* Every shape within bounds on each size, as in "m=1..4096 n=4096 k=256..1024:256". */
#pragma once

#include "kernels/engine/kernel.h"

enum { MOST_SHAPES_IN_RANGE = 1 << 22 };

typedef struct shape_range {
    shape first;
    struct {
        int64_t step;
        size_t count;
    } axes[MAX_SIZES];
    size_t count;
    uint8_t alignment; /* of the buffers; for the caller to set */
} shape_range;

ktune_status range_parse(const kernel *kernel, const char *text, shape_range *out_range);
/* Yet to be completed. */
shape range_shape(const shape_range *range, size_t index);
