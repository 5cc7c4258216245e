/* batchnorm's x, which is decoded as it is read if it is packed. */
#pragma once

#include "backends/program.h"
#include "generated/batchnorm_args.h"

typedef struct batchnorm_input {
    ktune_dtype type; /* of the numbers that reading gives */
    bool is_packed;
    const uint8_t *data, *scales;
    ktune_dtype scale_type;
    size_t slot_bits;
    size_t sizes[BATCHNORM_AXES], slot_steps[BATCHNORM_AXES];
    size_t blocks[BATCHNORM_AXES], scale_steps[BATCHNORM_AXES];
    float values[256]; /* of the code in a byte's lowest bits */
} batchnorm_input;

void input_init(batchnorm_input *out_input, const launch_arg *args, ktune_dtype dtype);

/* Some consecutive elements: where they lie, or decoded into `room`. */
const void *input_read_run(const batchnorm_input *input, size_t first, size_t count, float *room);
