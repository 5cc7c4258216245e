/* Packs the windows of a row-major image of bf16 into a dot_unit's panels, with a column for each
 * pixel. Only AVX-512 has such units, and so only it has this. */
#pragma once

#include "kernels/common/cpu/dots/dots.h"
#include "kernels/conv2d/geometry.h"

enum { MOST_PANEL_TAPS = 49 };

/* `planes` are those of one group in one image. */
typedef void window_packer(const conv_geometry *sizes, const char *planes, dot_range pixels,
                           char *panels, size_t panel_bytes);
typedef window_packer *window_packer_pointer;
