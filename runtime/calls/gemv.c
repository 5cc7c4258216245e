/* The public GEMV calls. */
#include "generated/gemv_args.h"
#include "runtime/calls/products.h"

static ktune_status set_factors(const void *opaque, ktune_plan *plan)
{
    const ktune_gemv_desc *desc = opaque;
    launch_set_factor(&plan->call.args[GEMV_ALPHA], desc->dtype, desc->alpha);
    launch_set_factor(&plan->call.args[GEMV_BETA], desc->dtype, desc->beta);
    return KTUNE_OK;
}

void gemv_request(const ktune_gemv_desc *desc, request *out_request)
{
    const int64_t sizes[] = {
        [GEMV_SIZE_M] = desc->trans ? terms_to_read(desc->m, desc->alpha) : desc->m,
        [GEMV_SIZE_N] = desc->trans ? desc->n : terms_to_read(desc->n, desc->alpha),
        [GEMV_SIZE_BATCH] = desc->batch,
        [GEMV_SIZE_TRANS] = desc->trans,
        [GEMV_SIZE_LDA] = desc->lda,
        [GEMV_SIZE_INCX] = desc->incx,
        [GEMV_SIZE_INCY] = desc->incy,
        [GEMV_SIZE_STRIDE_A] = desc->stride_a,
        [GEMV_SIZE_STRIDE_X] = desc->stride_x,
        [GEMV_SIZE_STRIDE_Y] = desc->stride_y,
        EPILOGUE_SIZES(GEMV, desc)};
    request_init(out_request, gives_f32(desc->dtype, desc->f32_result) ? "gemv_to_f32" : "gemv",
                 desc->dtype, sizes, COUNT_OF(sizes));
    out_request->adjust = set_factors;
    out_request->desc = desc;
}

static ktune_status describe(const ktune_gemv_desc *theirs, ktune_gemv_desc *desc,
                             request *out_request)
{
    TRY(READ_DESC(ktune_gemv_desc, bias, theirs, desc));
    gemv_request(desc, out_request);
    return KTUNE_OK;
}

ktune_status ktune_gemv(ktune_queue *queue, const ktune_gemv_desc *desc, ktune_buffer a,
                        ktune_buffer x, ktune_buffer y)
{
    REQUIRE(queue);
    REQUIRE(desc);
    ktune_gemv_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    const ktune_buffer buffers[] = {a, x, y, own.bias, own.residual};
    return request_dispatch(queue, &request, buffers, COUNT_OF(buffers));
}

ktune_status ktune_plan_gemv(ktune_device *device, const ktune_gemv_desc *desc,
                             ktune_plan **out_plan)
{
    TRY(begin_plan(device, desc, out_plan));
    ktune_gemv_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    return request_plan(device, &request, own.alignment, out_plan);
}
