/* The positions of conv2d's sizes and arguments, in the order of conv2d.yaml. */
#pragma once

enum conv2d_size {
    CONV2D_SIZE_N,
    CONV2D_SIZE_C,
    CONV2D_SIZE_H,
    CONV2D_SIZE_W,
    CONV2D_SIZE_K,
    CONV2D_SIZE_R,
    CONV2D_SIZE_S,
    CONV2D_SIZE_PAD_H,
    CONV2D_SIZE_PAD_W,
    CONV2D_SIZE_STRIDE_H,
    CONV2D_SIZE_STRIDE_W,
    CONV2D_SIZE_DILATION_H,
    CONV2D_SIZE_DILATION_W,
    CONV2D_SIZE_GROUPS,
    CONV2D_SIZE_PAD_BOTTOM,
    CONV2D_SIZE_PAD_RIGHT,
    CONV2D_SIZE_BIAS,
    CONV2D_SIZE_RELU
};

/* All are u32, but for the four buffers. */
enum conv2d_arg {
    CONV2D_IMAGES,
    CONV2D_CHANNELS,
    CONV2D_IN_H,
    CONV2D_IN_W,
    CONV2D_FILTERS,
    CONV2D_FILTER_H,
    CONV2D_FILTER_W,
    CONV2D_PAD_TOP,
    CONV2D_PAD_LEFT,
    CONV2D_STRIDE_H,
    CONV2D_STRIDE_W,
    CONV2D_DILATION_H,
    CONV2D_DILATION_W,
    CONV2D_GROUPS,
    CONV2D_OUT_H,
    CONV2D_OUT_W,
    CONV2D_HAS_BIAS,
    CONV2D_RELU,
    CONV2D_X,
    CONV2D_WEIGHTS,
    CONV2D_Y,
    CONV2D_BIAS,
    CONV2D_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
