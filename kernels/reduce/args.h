/* The positions of a reduction's sizes and arguments, in the order of reduce.yaml. */
#pragma once

#include "kernels/reduce/lines.h"

enum reduce_size { REDUCE_SIZE_WIDE_X = LINE_SIZES, REDUCE_SIZE_WIDE_Y };

enum reduce_arg {
    REDUCE_DIVISOR = LINE_SIZES,
    REDUCE_X,
    REDUCE_Y,
    REDUCE_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
