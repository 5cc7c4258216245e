/* The public calls that quantize activations. */
#include "generated/quantize_rows_args.h"
#include "runtime/objects.h"

static ktune_status describe(const ktune_quantize_rows_desc *theirs, ktune_quantize_rows_desc *desc,
                             request *out_request)
{
    TRY(READ_DESC(ktune_quantize_rows_desc, alignment, theirs, desc));
    const int64_t sizes[] = {[QUANTIZE_ROWS_SIZE_M] = desc->m, [QUANTIZE_ROWS_SIZE_K] = desc->k};
    request_init(out_request, "quantize_rows", desc->dtype, sizes, COUNT_OF(sizes));
    return KTUNE_OK;
}

ktune_status ktune_quantize_rows(ktune_queue *queue, const ktune_quantize_rows_desc *desc,
                                 ktune_buffer x, ktune_buffer codes, ktune_buffer scales)
{
    REQUIRE(queue);
    REQUIRE(desc);
    ktune_quantize_rows_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    const ktune_buffer buffers[] = {x, codes, scales};
    return request_dispatch(queue, &request, buffers, COUNT_OF(buffers));
}

ktune_status ktune_plan_quantize_rows(ktune_device *device, const ktune_quantize_rows_desc *desc,
                                      ktune_plan **out_plan)
{
    TRY(begin_plan(device, desc, out_plan));
    ktune_quantize_rows_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    return request_plan(device, &request, own.alignment, out_plan);
}
