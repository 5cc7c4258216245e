/* The public GEMM calls. */
#include "generated/gemm_args.h"
#include "runtime/calls/products.h"

static ktune_status set_factors(const void *opaque, ktune_plan *plan)
{
    const ktune_gemm_desc *desc = opaque;
    launch_set_factor(&plan->call.args[GEMM_ALPHA], desc->dtype, desc->alpha);
    launch_set_factor(&plan->call.args[GEMM_BETA], desc->dtype, desc->beta);
    return KTUNE_OK;
}

void gemm_request(const ktune_gemm_desc *desc, request *out_request)
{
    const int64_t sizes[] = {[GEMM_SIZE_M] = desc->m,
                             [GEMM_SIZE_N] = desc->n,
                             [GEMM_SIZE_K] = terms_to_read(desc->k, desc->alpha),
                             [GEMM_SIZE_BATCH] = desc->batch,
                             [GEMM_SIZE_TRANS_A] = desc->trans_a,
                             [GEMM_SIZE_TRANS_B] = desc->trans_b,
                             [GEMM_SIZE_LDA] = desc->lda,
                             [GEMM_SIZE_LDB] = desc->ldb,
                             [GEMM_SIZE_LDC] = desc->ldc,
                             [GEMM_SIZE_STRIDE_A] = desc->stride_a,
                             [GEMM_SIZE_STRIDE_B] = desc->stride_b,
                             [GEMM_SIZE_STRIDE_C] = desc->stride_c,
                             EPILOGUE_SIZES(GEMM, desc)};
    static const char *const kernels[2][2] = {{"gemm", "gemm_to_f32"},
                                              {"gemm_prepared", "gemm_prepared_to_f32"}};
    request_init(
        out_request,
        kernels[desc->b_layout == KTUNE_WEIGHTS_PANELS][gives_f32(desc->dtype, desc->f32_result)],
        desc->dtype, sizes, COUNT_OF(sizes));
    out_request->adjust = set_factors;
    out_request->desc = desc;
}

static ktune_status describe(const ktune_gemm_desc *theirs, ktune_gemm_desc *desc,
                             request *out_request)
{
    TRY(READ_DESC(ktune_gemm_desc, bias, theirs, desc));
    if (desc->b_layout != KTUNE_WEIGHTS_PLAIN && desc->b_layout != KTUNE_WEIGHTS_PANELS)
        return fail(KTUNE_INVALID, "gemm: b_layout is %d, which no matrix is prepared in",
                    desc->b_layout);
    if (desc->b_layout && (!desc->trans_b || (desc->ldb && desc->ldb != desc->k) ||
                           (desc->batch > 1 && desc->stride_b != KTUNE_BROADCAST)))
        return fail(KTUNE_INVALID, "gemm: a prepared B needs trans_b, no gaps, and in a batch "
                                   "KTUNE_BROADCAST as its stride");
    desc->ldb = desc->b_layout ? 0 : desc->ldb; /* which then follows a k of 0 */
    gemm_request(desc, out_request);
    return KTUNE_OK;
}

ktune_status ktune_gemm(ktune_queue *queue, const ktune_gemm_desc *desc, ktune_buffer a,
                        ktune_buffer b, ktune_buffer c)
{
    REQUIRE(queue);
    REQUIRE(desc);
    ktune_gemm_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    const ktune_buffer buffers[] = {a, b, c, own.bias, own.residual};
    return request_dispatch(queue, &request, buffers, COUNT_OF(buffers));
}

ktune_status ktune_plan_gemm(ktune_device *device, const ktune_gemm_desc *desc,
                             ktune_plan **out_plan)
{
    TRY(begin_plan(device, desc, out_plan));
    ktune_gemm_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    return request_plan(device, &request, own.alignment, out_plan);
}

static ktune_status describe_for_host(void *state, const ktune_device *device,
                                      request **out_request, size_t *out_count)
{
    (void)device;
    *out_request = state;
    *out_count = GEMM_BUFFER_COUNT;
    return KTUNE_OK;
}

ktune_status ktune_gemm_on_host(ktune_queue *const *queues, size_t queue_count,
                                const ktune_gemm_desc *desc, const void *a, const void *b, void *c,
                                size_t *out_chosen)
{

    REQUIRE(desc);
    ktune_gemm_desc own;
    request request;
    TRY(describe(desc, &own, &request));
    void *const pointers[] = {(void *)a, (void *)b, c, host_pointer(own.bias),
                              host_pointer(own.residual)};
    bool is_dense = (own.ldc == 0 || own.ldc == own.n) && (own.batch <= 1 || own.stride_c == 0);
    host_work work = {describe_for_host, &request, pointers,
                      is_dense && own.beta == 0 ? 1U << (GEMM_C - GEMM_A) : 0};
    return host_dispatch(queues, queue_count, &work, out_chosen);
}
