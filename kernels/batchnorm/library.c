/* batchnorm by a vendor's library. */
#include "generated/batchnorm_args.h"
#include "kernels/engine/kernel.h"

vendor_function batchnorm_by_library;

ktune_status batchnorm_by_library(vendor_session *session, const launch_arg *args)
{
    ktune_dtype dtype = args[BATCHNORM_DTYPE].u32;
    vendor_batchnorm call = {.dtype = dtype,
                             .training = args[BATCHNORM_TRAINING].u32,
                             .epsilon = launch_factor(&args[BATCHNORM_EPSILON], dtype),
                             .x = args[BATCHNORM_X].buffer,
                             .scale = args[BATCHNORM_SCALE].buffer,
                             .bias = args[BATCHNORM_BIAS].buffer,
                             .mean = args[BATCHNORM_MEAN].buffer,
                             .variance = args[BATCHNORM_VARIANCE].buffer,
                             .y = args[BATCHNORM_Y].buffer};
    for (size_t axis = 0; axis < BATCHNORM_AXES; axis++)
        call.sizes[axis] = (int)args[BATCHNORM_N + axis].u32;
    return session->vendor->batchnorm(session, &call);
}
