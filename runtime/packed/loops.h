/* The vector loops of ktune_quantize. Their arrays are padded with zeros to whole groups, and their
 * results are the same with every instruction set. */
#pragma once

#include "backends/dtype.h"

enum { GROUP_LENGTH = 16 };

/* Of the magnitudes above a threshold, a NaN included. */
typedef struct magnitudes {
    double sums[GROUP_LENGTH];
    size_t count;
} magnitudes;

typedef struct quantizer_loops {
    /* For each block, the greatest magnitude's bits, which order NaNs last. The first block has
     * `first` numbers. This one needs no padding. */
    void (*find_peaks)(const float *numbers, size_t count, size_t first, size_t width,
                       uint32_t *out_peaks);
    void (*add_magnitudes)(magnitudes *total, const float *numbers, size_t count, double threshold);
    /* The nearest code to each quotient of a run. The threshold is that up to which a ternary
     * number is 0. The loops in f32 have only this one, and no binary or ternary. They give false
     * if a quotient is too near a tie. */
    bool (*choose_codes)(const dtype_traits *type, const float *numbers, const float *scales,
                         size_t count, double threshold, uint8_t *out_codes);
} quantizer_loops;
