/* The public bitgemm and bitwise calls. The caller has a tensor's codes and its scale in one
 * buffer, and the kernels take the scales as buffers of their own, after the three operands. They
 * read them as bytes, and so ask for no alignment. */
#include "generated/bitgemm_args.h"
#include "generated/bitwise_args.h"
#include "runtime/objects.h"

enum { OPERANDS = 3 };

/* ---- Scales ---- */

/* The plan knows how many bytes each operand's codes take. */
static ktune_status add_scales(const ktune_plan *plan, const ktune_buffer *given,
                               ktune_buffer out_buffers[2 * OPERANDS])
{
    size_t first = plan->kernel->kernel->arg_count - plan->buffer_count;
    memcpy(out_buffers, given, OPERANDS * sizeof *given);
    for (size_t i = 0; i < OPERANDS && OPERANDS + i < plan->buffer_count; i++) {
        if (!given[i].handle)
            return fail(KTUNE_INVALID, "the buffer '%s' is NULL",
                        plan->call.variant->args[first + i]->declared.name);
        out_buffers[OPERANDS + i] = buffer_at(given[i], plan->call.args[first + i].bytes);
    }
    return KTUNE_OK;
}

static ktune_status dispatch(ktune_queue *queue, request *request, const ktune_buffer *given)
{
    memset(request->alignments, 1, sizeof request->alignments);
    for (size_t i = 0; i < OPERANDS; i++)
        request->alignments[i] = buffer_alignment(backend_of(queue->queue), given[i]);
    ktune_plan *plan;
    ktune_buffer buffers[2 * OPERANDS];
    TRY(queue_find_plan(queue, request, &plan));
    TRY(add_scales(plan, given, buffers));
    return queue_run_plan(queue, plan, request, buffers);
}

typedef struct scaled_launch {
    sequence base;
    const ktune_plan *plan;
} scaled_launch;

static ktune_status launch(const sequence *base, ktune_queue *queue, const ktune_buffer *given,
                           ktune_buffer workspace)
{
    const ktune_plan *plan = ((const scaled_launch *)base)->plan;
    ktune_buffer buffers[2 * OPERANDS];
    TRY(add_scales(plan, given, buffers));
    return plan_launch(plan, queue->queue, buffers, workspace);
}

static ktune_status plan_with_scales(ktune_device *device, request *request, size_t alignment,
                                     ktune_plan **out_plan)
{
    TRY(request_plan(device, request, alignment, out_plan));
    for (size_t i = OPERANDS; i < (*out_plan)->buffer_count; i++)
        (*out_plan)->demands[i] = 1;
    scaled_launch scaled = {{launch}, *out_plan};
    return plan_keep_sequence(out_plan, &scaled.base, sizeof scaled);
}

/* ---- bitgemm ---- */

static ktune_status describe_product(const ktune_bitgemm_desc *theirs, ktune_bitgemm_desc *desc,
                                     request *out_request)
{
    TRY(READ_DESC(ktune_bitgemm_desc, alignment, theirs, desc));
    const int64_t sizes[] = {[BITGEMM_SIZE_M] = desc->m,
                             [BITGEMM_SIZE_N] = desc->n,
                             [BITGEMM_SIZE_K] = desc->k,
                             [BITGEMM_SIZE_TRANS_B] = desc->trans_b};
    request_init(out_request, "bitgemm", desc->dtype, sizes, COUNT_OF(sizes));
    return KTUNE_OK;
}

ktune_status ktune_bitgemm(ktune_queue *queue, const ktune_bitgemm_desc *desc, ktune_buffer a,
                           ktune_buffer b, ktune_buffer c)
{
    REQUIRE(queue);
    REQUIRE(desc);
    ktune_bitgemm_desc own;
    request request;
    TRY(describe_product(desc, &own, &request));
    const ktune_buffer given[] = {a, b, c};
    return LOCKED(queue, dispatch(queue, &request, given));
}

ktune_status ktune_plan_bitgemm(ktune_device *device, const ktune_bitgemm_desc *desc,
                                ktune_plan **out_plan)
{
    TRY(begin_plan(device, desc, out_plan));
    ktune_bitgemm_desc own;
    request request;
    TRY(describe_product(desc, &own, &request));
    return plan_with_scales(device, &request, own.alignment, out_plan);
}

/* ---- bitwise ---- */

static ktune_status describe_logic(const ktune_bitwise_desc *theirs, ktune_bitwise_desc *desc,
                                   request *out_request)
{
    TRY(READ_DESC(ktune_bitwise_desc, alignment, theirs, desc));
    if ((unsigned)desc->op > KTUNE_BIT_NAND)
        return fail(KTUNE_INVALID, "bitwise: %d is not a ktune_bit_op", (int)desc->op);
    const int64_t sizes[] = {[BITWISE_SIZE_N] = desc->n, [BITWISE_SIZE_OP] = desc->op};
    request_init(out_request, "bitwise", KTUNE_BINARY, sizes, COUNT_OF(sizes));
    return KTUNE_OK;
}

ktune_status ktune_bitwise(ktune_queue *queue, const ktune_bitwise_desc *desc, ktune_buffer a,
                           ktune_buffer b, ktune_buffer c)
{
    REQUIRE(queue);
    REQUIRE(desc);
    ktune_bitwise_desc own;
    request request;
    TRY(describe_logic(desc, &own, &request));
    const ktune_buffer given[] = {a, b, c};
    return LOCKED(queue, dispatch(queue, &request, given));
}

ktune_status ktune_plan_bitwise(ktune_device *device, const ktune_bitwise_desc *desc,
                                ktune_plan **out_plan)
{
    TRY(begin_plan(device, desc, out_plan));
    ktune_bitwise_desc own;
    request request;
    TRY(describe_logic(desc, &own, &request));
    return plan_with_scales(device, &request, own.alignment, out_plan);
}
