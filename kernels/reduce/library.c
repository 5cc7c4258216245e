/* Sums and means by a vendor's library. */
#include "generated/reduce_args.h"
#include "kernels/engine/kernel.h"

vendor_function reduce_by_library;

ktune_status reduce_by_library(vendor_session *session, const launch_arg *args)
{
    ktune_dtype dtype = args[REDUCE_DTYPE].u32;
    int64_t outer = args[REDUCE_OUTER].u32, inner = args[REDUCE_INNER].u32;
    int rank = inner > 1 ? 3 : 2;
    vendor_layer layer = {args[REDUCE_IS_MEAN].u32 ? VENDOR_MEAN : VENDOR_SUM,
                          .x = {dtype, rank, {outer, args[REDUCE_N].u32, inner}},
                          .y = {dtype, rank, {outer, 1, inner}}};
    return session->vendor->layer(session, &layer,
                                  &(vendor_operands){args[REDUCE_X].buffer, args[REDUCE_Y].buffer});
}
