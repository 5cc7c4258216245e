/* The loops of one instruction set. */
#pragma once

#include "ktune/ktune.h"

typedef struct row_quantizer {
    /* Gives the row's scale. */
    float (*quantize)(ktune_dtype type, const void *x, size_t count, int8_t *out_codes);
} row_quantizer;
