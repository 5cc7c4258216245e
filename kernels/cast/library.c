/* Copies by a vendor's library. */
#include "generated/cast_args.h"
#include "kernels/engine/kernel.h"

vendor_function cast_by_library;

ktune_status cast_by_library(vendor_session *session, const launch_arg *args)
{
    vendor_layer layer = {VENDOR_COPY, .x = {args[CAST_DTYPE].u32, CAST_AXES},
                          .y = {args[CAST_TO].u32, CAST_AXES}};
    for (size_t axis = 0; axis < CAST_AXES; axis++) {
        layer.x.sizes[axis] = layer.y.sizes[axis] = args[CAST_BATCH + axis].u32;
        layer.x.strides[axis] = args[CAST_IN_MATRIX + axis].u32;
        layer.y.strides[axis] = args[CAST_OUT_MATRIX + axis].u32;
    }
    return session->vendor->layer(
        session, &layer, &(vendor_operands){args[CAST_SOURCE].buffer, args[CAST_COPY].buffer});
}
