/* The positions of softmax's arguments, in the order of softmax.yaml. */
#pragma once

#include "kernels/reduce/lines.h"

enum softmax_arg {
    SOFTMAX_X = LINE_SIZES,
    SOFTMAX_Y,
    SOFTMAX_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
