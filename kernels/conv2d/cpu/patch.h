/* The part of X that a box of Y's pixels reads, for a few channels, copied into reals with its
 * padding. A pixel's channels lie side by side there, whatever X's layout. */
#pragma once

#include "kernels/conv2d/cpu/problem.h"

/* It has whole images, whole rows, or the same part of a few rows. */
typedef struct conv_box {
    size_t image, images, row, rows, column, columns;
} conv_box;

/* Where windows leave gaps, an axis has a run of places for each tap, and else all that they span.
 */
typedef struct patch_axis {
    size_t places, output_step, tap_step;
    bool by_tap;
} patch_axis;

typedef struct patch {
    const conv_problem *problem;
    conv_box box;
    patch_axis down, across;
    size_t pitch; /* the reals of one place */
    char *data;
} patch;

static inline size_t box_pixels(conv_box box)
{
    return box.images * box.rows * box.columns;
}

patch patch_of(const conv_problem *problem, conv_box box, size_t pitch, char *data);

static inline size_t patch_places(const patch *patch)
{
    return patch->box.images * patch->down.places * patch->across.places;
}

/* Writes the padding, which patch_fill leaves alone. */
void patch_clear(const patch *patch);

/* Channels count through all groups. It may use 256 places after the patch. */
void patch_fill(const patch *patch, size_t first_channel, size_t channels);

/* In reals: where each pixel's window begins. The last is repeated up to a multiple of `unit`. */
void patch_find_windows(const patch *patch, size_t unit, uint32_t *out_starts);

/* And where each term lies within a window, in the order of a filter's weights. */
void patch_find_terms(const patch *patch, size_t channels, uint32_t *out_offsets);
