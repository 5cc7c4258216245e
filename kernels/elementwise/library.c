/* Arithmetic and activations by a vendor's library. */
#include "generated/elementwise_args.h"
#include "kernels/engine/kernel.h"

vendor_function elementwise_by_library;

ktune_status elementwise_by_library(vendor_session *session, const launch_arg *args)
{
    _Static_assert(ELEMENTWISE_DIV == VENDOR_DIV + 0 && ELEMENTWISE_SILU == VENDOR_SILU + 0,
                   "the operations are in one order");
    int64_t outer = args[ELEMENTWISE_OUTER].u32, n = args[ELEMENTWISE_N].u32,
            inner = args[ELEMENTWISE_INNER].u32;
    vendor_tensor whole = {args[ELEMENTWISE_DTYPE].u32, inner > 1 ? 3 : 2, {outer, n, inner}};
    vendor_tensor repeated = {whole.dtype, whole.rank, {1, n, 1}};
    vendor_layer layer = {args[ELEMENTWISE_OPERATION].u32, .x = whole, .y = whole};
    if (layer.operation <= VENDOR_DIV)
        layer.second = args[ELEMENTWISE_IS_REPEATED].u32 ? repeated : whole;
    return session->vendor->layer(session, &layer,
                                  &(vendor_operands){args[ELEMENTWISE_A].buffer,
                                                     args[ELEMENTWISE_C].buffer,
                                                     args[ELEMENTWISE_B].buffer});
}
