/* A call's sizes, for the code that runs on the host. */
#pragma once

#include "backends/program.h"
#include "generated/conv2d_args.h"
#include "kernels/engine/panels.h"

/* Output i reads the inputs i * stride + tap * dilation - pad, for each of the filter's taps. */
typedef struct conv_axis {
    size_t in, out, taps, pad, stride, dilation;
} conv_axis;

typedef struct conv_geometry {
    size_t images, groups;
    size_t channels, filters; /* of one group */
    conv_axis down, across;
    bool channels_last, filters_last;
    ktune_weight_layout w_layout;
} conv_geometry;

/* The argument of each width follows that of the height. */
static inline conv_axis conv_axis_of(const launch_arg *args)
{
    return (conv_axis){args[CONV2D_IN_H].u32,     args[CONV2D_OUT_H].u32,
                       args[CONV2D_FILTER_H].u32, args[CONV2D_PAD_TOP].u32,
                       args[CONV2D_STRIDE_H].u32, args[CONV2D_DILATION_H].u32};
}

static inline conv_geometry conv_geometry_of(const launch_arg *args)
{
    return (conv_geometry){
        args[CONV2D_IMAGES].u32,      args[CONV2D_GROUPS].u32,      args[CONV2D_CHANNELS].u32,
        args[CONV2D_FILTERS].u32,     conv_axis_of(args),           conv_axis_of(args + 1),
        args[CONV2D_LAYOUTS].u32 & 1, args[CONV2D_LAYOUTS].u32 & 2, args[CONV2D_LAYOUTS].u32 >> 2};
}

/* The products in each result's sum. */
static inline size_t conv_terms(const conv_geometry *sizes)
{
    return sizes->channels * sizes->down.taps * sizes->across.taps;
}

/* The weights that each filter has in memory. */
static inline size_t conv_depth(const conv_geometry *sizes)
{
    return sizes->w_layout == KTUNE_WEIGHTS_WINOGRAD ? WINOGRAD_TAPS * sizes->channels
                                                     : conv_terms(sizes);
}

/* Channels and filters are counted through all groups here, and pixels within an image. */
static inline size_t conv_x_index(const conv_geometry *sizes, size_t image, size_t channel,
                                  size_t pixel)
{
    size_t all = sizes->groups * sizes->channels, plane = sizes->down.in * sizes->across.in;
    return image * all * plane +
           (sizes->channels_last ? pixel * all + channel : channel * plane + pixel);
}

static inline size_t conv_y_index(const conv_geometry *sizes, size_t image, size_t filter,
                                  size_t pixel)
{
    size_t all = sizes->groups * sizes->filters, plane = sizes->down.out * sizes->across.out;
    return image * all * plane +
           (sizes->channels_last ? pixel * all + filter : filter * plane + pixel);
}
