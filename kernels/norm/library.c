/* The norms by a vendor's library. */
#include "generated/norm_args.h"
#include "kernels/engine/kernel.h"

vendor_function norm_by_library;

ktune_status norm_by_library(vendor_session *session, const launch_arg *args)
{
    vendor_tensor row = {args[NORM_DTYPE].u32, 1, {args[NORM_N].u32}};
    vendor_tensor rows = {row.dtype, 2, {args[NORM_OUTER].u32, args[NORM_N].u32}};
    vendor_layer layer = {args[NORM_IS_CENTRED].u32 ? VENDOR_LAYER_NORM : VENDOR_RMS_NORM,
                          args[NORM_EPSILON].f32, .x = rows, .y = rows, .second = row};
    if (args[NORM_HAS_BIAS].u32)
        layer.bias = row;
    return session->vendor->layer(session, &layer,
                                  &(vendor_operands){args[NORM_X].buffer, args[NORM_Y].buffer,
                                                     args[NORM_SCALE].buffer,
                                                     args[NORM_BIAS].buffer});
}
