/* Convolution by a vendor's library. */
#include "generated/conv2d_args.h"
#include "kernels/engine/kernel.h"

vendor_function conv2d_by_library;

ktune_status conv2d_by_library(vendor_session *session, const launch_arg *args)
{
#define SIZE(name) ((int)args[CONV2D_##name].u32)
    int channels = SIZE(GROUPS) * SIZE(CHANNELS), filters = SIZE(GROUPS) * SIZE(FILTERS);
    vendor_conv2d problem = {.dtype = args[CONV2D_DTYPE].u32,
                             .x = {SIZE(IMAGES), channels, SIZE(IN_H), SIZE(IN_W)},
                             .w = {filters, SIZE(CHANNELS), SIZE(FILTER_H), SIZE(FILTER_W)},
                             .y = {SIZE(IMAGES), filters, SIZE(OUT_H), SIZE(OUT_W)},
                             .pads = {SIZE(PAD_TOP), SIZE(PAD_LEFT)},
                             .strides = {SIZE(STRIDE_H), SIZE(STRIDE_W)},
                             .dilations = {SIZE(DILATION_H), SIZE(DILATION_W)},
                             .groups = SIZE(GROUPS)};
    return session->vendor->conv2d(session, &problem, args[CONV2D_X].buffer,
                                   args[CONV2D_WEIGHTS].buffer, args[CONV2D_Y].buffer);
}
