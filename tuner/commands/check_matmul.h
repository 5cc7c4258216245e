/* The part of `ktune check` that tries ktune_matmul, which is no kernel, at every pair of ranks. */
#pragma once

#include "tuner/commands/options.h"

typedef struct score {
    size_t right, failed;
} score;

/* Adds to the score. Does nothing unless the options leave matmul in. */
ktune_status check_matmul(const options *options, score *score);
