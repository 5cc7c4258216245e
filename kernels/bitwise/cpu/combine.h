/* The loop that each instruction set has. */
#pragma once

#include "ktune/ktune.h"

typedef struct bit_loops {
    /* c may be a or b. */
    void (*combine)(ktune_bit_op op, const uint8_t *a, const uint8_t *b, uint8_t *c, size_t bytes);
} bit_loops;
