/* Pooling by a vendor's library. */
#include "generated/pool_args.h"
#include "kernels/engine/kernel.h"

static vendor_tensor images(const launch_arg *args, int64_t height, int64_t width)
{
    ktune_dtype dtype = args[POOL_DTYPE].u32;
    int64_t n = args[POOL_N].u32, c = args[POOL_C].u32;
    if (!args[POOL_CHANNELS_LAST].u32)
        return (vendor_tensor){dtype, 4, {n, c, height, width}};
    return (vendor_tensor){dtype, 4, {n, c, height, width}, {height * width * c, 1, width * c, c}};
}

vendor_function pool_by_library;

ktune_status pool_by_library(vendor_session *session, const launch_arg *args)
{
    vendor_operation mean =
        args[POOL_COUNTS_PADDING].u32 ? VENDOR_PADDED_AVERAGE_POOL : VENDOR_AVERAGE_POOL;
    vendor_layer layer = {args[POOL_IS_MEAN].u32 ? mean : VENDOR_MAX_POOL,
                          .x = images(args, args[POOL_H].u32, args[POOL_W].u32),
                          .y = images(args, args[POOL_P].u32, args[POOL_Q].u32),
                          .window = {args[POOL_R].u32, args[POOL_S].u32},
                          .strides = {args[POOL_STRIDE_H].u32, args[POOL_STRIDE_W].u32},
                          .dilations = {args[POOL_DILATION_H].u32, args[POOL_DILATION_W].u32},
                          .before = {args[POOL_PAD_H].u32, args[POOL_PAD_W].u32},
                          .after = {args[POOL_PAD_BOTTOM].u32, args[POOL_PAD_RIGHT].u32}};
    return session->vendor->layer(session, &layer,
                                  &(vendor_operands){args[POOL_X].buffer, args[POOL_Y].buffer});
}
