/* Softmax by a vendor's library. */
#include "generated/softmax_args.h"
#include "kernels/engine/kernel.h"

vendor_function softmax_by_library;

ktune_status softmax_by_library(vendor_session *session, const launch_arg *args)
{
    vendor_softmax call = {.dtype = args[SOFTMAX_DTYPE].u32,
                           .outer = (int)args[SOFTMAX_OUTER].u32,
                           .n = (int)args[SOFTMAX_N].u32,
                           .inner = (int)args[SOFTMAX_INNER].u32,
                           .x = args[SOFTMAX_X].buffer,
                           .y = args[SOFTMAX_Y].buffer};
    return session->vendor->softmax(session, &call);
}
