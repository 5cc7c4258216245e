/* Softmax by a vendor's library. */
#include "kernels/kernel.h"
#include "kernels/softmax/args.h"

enum { LIBRARY_DTYPE = SOFTMAX_ARG_COUNT }; /* library.yaml's own argument */

vendor_function softmax_by_library;

ktune_status softmax_by_library(vendor_session *session, const launch_arg *args)
{
    vendor_softmax call = {.dtype = args[LIBRARY_DTYPE].u32,
                           .outer = (int)args[LINE_OUTER].u32,
                           .n = (int)args[LINE_N].u32,
                           .inner = (int)args[LINE_INNER].u32,
                           .x = args[SOFTMAX_X].buffer,
                           .y = args[SOFTMAX_Y].buffer};
    return session->vendor->softmax(session, &call);
}
