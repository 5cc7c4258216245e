/* The public qgemm calls. The caller has W in one buffer, and the kernel takes its values and its
 * scales as two. */
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "generated/qgemm_args.h"
#include "runtime/calls/products.h"
#include "runtime/packed/layout.h"

enum { GIVEN_X, GIVEN_W, GIVEN_Y, GIVEN_BIAS, GIVEN_X_SCALES, GIVEN_RESIDUAL };
enum { SCALES = QGEMM_SCALES - QGEMM_X, BUFFERS = QGEMM_BUFFER_COUNT };

/* Scales that the kernel can't read where they lie take the sequence's workspace. */
typedef struct qgemm {
    sequence base;
    ktune_qgemm_desc desc;
    size_t value_bytes, scale_bytes, scale_size;
    const ktune_plan *plan;
} qgemm;

static ktune_status check_types(const ktune_qgemm_desc *desc)
{
    if (desc->weights->rank != 2)
        return fail(KTUNE_INVALID, "qgemm: the weights have rank %zu; they must be [n, k]",
                    desc->weights->rank);
    ktune_dtype type = desc->x_type;
    if (type && type != KTUNE_F16 && type != KTUNE_BF16 && type != KTUNE_F32 && type != KTUNE_I8)
        return fail(KTUNE_INVALID, "qgemm: x_type is %d; it must be f16, bf16, f32 or i8", type);
    return KTUNE_OK;
}

/* 0 is the whole axis both to a format and to the kernel, but a request spells that otherwise.
 * Ternary weights have no blocks, and are tuned with the default ones. */
static int64_t block_size(const ktune_packed_format *format, size_t axis)
{
    if (format->dtype == KTUNE_TERNARY)
        return 0;
    return format->block[axis] ? format->block[axis] : KTUNE_BROADCAST;
}

static void make_request(const ktune_qgemm_desc *desc, const packed_layout *layout,
                         request *out_request)
{
    ktune_dtype scale_type = layout->scale_type;
    static const size_t stores[] = {[KTUNE_STORE_WORDS] = QGEMM_STORE_WORDS,
                                    [KTUNE_STORE_NATIVE] = QGEMM_STORE_NATIVE,
                                    [KTUNE_STORE_BYTES] = QGEMM_STORE_BYTES};
    const ktune_packed_format *format = desc->weights;
    const int64_t sizes[] = {
        [QGEMM_SIZE_M] = desc->m,
        [QGEMM_SIZE_N] = format->sizes[0],
        [QGEMM_SIZE_K] = format->sizes[1],
        [QGEMM_SIZE_BLOCK_K] = block_size(format, 1),
        [QGEMM_SIZE_BLOCK_N] = block_size(format, 0),
        [QGEMM_SIZE_AXIS] = format->axis && format->store != KTUNE_STORE_BYTES,
        [QGEMM_SIZE_STORE] = stores[format->store],
        [QGEMM_SIZE_SCALE_TYPE] = scale_type == KTUNE_F16   ? QGEMM_SCALE_TYPE_F16
                                  : scale_type == KTUNE_F32 ? QGEMM_SCALE_TYPE_F32
                                                            : QGEMM_SCALE_TYPE_BF16,
        [QGEMM_SIZE_ACT] = desc->x_type == KTUNE_F32    ? QGEMM_ACT_F32
                           : desc->x_type == KTUNE_I8   ? QGEMM_ACT_I8
                           : desc->x_type == KTUNE_BF16 ? QGEMM_ACT_BF16
                                                        : QGEMM_ACT_F16,
        [QGEMM_SIZE_SUB_BLOCK] = layout->sub_blocks ? (int64_t)layout->block[1] : 0,
        EPILOGUE_SIZES(QGEMM, desc),
        [QGEMM_SIZE_F32_RESULT] = desc->f32_result && desc->x_type != KTUNE_F32};
    request_init(out_request, "qgemm", format->dtype, sizes, COUNT_OF(sizes));
}

static ktune_status describe(const ktune_qgemm_desc *theirs, qgemm *out_qgemm, request *out_request)
{
    ktune_qgemm_desc desc;
    packed_layout layout;
    TRY(READ_DESC(ktune_qgemm_desc, x_scales, theirs, &desc));
    if (!desc.weights)
        return fail(KTUNE_INVALID, "qgemm: the format of the weights is NULL");
    TRY(packed_layout_of(desc.weights, &layout));
    TRY(check_types(&desc));
    if (desc.weight_bytes != layout.bytes)
        return fail(KTUNE_INVALID, "qgemm: the weights have %zu bytes, but their format takes %zu",
                    desc.weight_bytes, layout.bytes);
    *out_qgemm = (qgemm){.desc = desc,
                         .value_bytes = layout.value_bytes,
                         .scale_bytes = layout.bytes - layout.value_bytes,
                         .scale_size = dtypes[layout.scale_type].size};
    make_request(&desc, &layout, out_request);
    return KTUNE_OK;
}

/* Gives the alignment at which the kernel will find scales that have this one in W. */
static size_t place_scales(qgemm *qgemm, size_t alignment)
{
    if (alignment >= qgemm->scale_size)
        return alignment;
    qgemm->base.workspace_bytes = round_up(qgemm->scale_bytes, FULL_ALIGNMENT);
    return FULL_ALIGNMENT;
}

/* Only the given buffers that the descriptor calls for are read. */
static ktune_status part_buffers(const qgemm *qgemm, queue *queue, const ktune_buffer *given,
                                 ktune_buffer spare, ktune_buffer out_buffers[BUFFERS])
{
    const ktune_buffer none = {0}, scales = buffer_at(given[GIVEN_W], qgemm->value_bytes);
    bool moves = qgemm->base.workspace_bytes > 0;
    if (qgemm->desc.weight_bytes > 0 && !scales.handle)
        return fail(KTUNE_INVALID, "the buffer 'w' is NULL");
    if (moves && !spare.handle)
        return fail(KTUNE_INVALID, "the buffer 'workspace' is NULL");
    const ktune_buffer buffers[BUFFERS] = {
        given[GIVEN_X],
        given[GIVEN_W],
        moves ? spare : scales,
        given[GIVEN_Y],
        qgemm->desc.bias.handle ? given[GIVEN_BIAS] : none,
        qgemm->desc.x_type == KTUNE_I8 ? given[GIVEN_X_SCALES] : none,
        qgemm->desc.residual.handle ? given[GIVEN_RESIDUAL] : none};
    memcpy(out_buffers, buffers, sizeof buffers);
    return moves ? queue_copy(queue, spare, scales, qgemm->scale_bytes) : KTUNE_OK;
}

static ktune_status dispatch(qgemm *qgemm, ktune_queue *queue, request *request,
                             const ktune_buffer *given)
{
    ktune_buffer buffers[BUFFERS], scales = buffer_at(given[GIVEN_W], qgemm->value_bytes);
    place_scales(qgemm, buffer_alignment(backend_of(queue->queue), scales));
    TRY(scratch_reserve(queue->queue, &queue->staging, qgemm->base.workspace_bytes));
    TRY(part_buffers(qgemm, queue->queue, given, queue->staging.buffer, buffers));
    return queue_dispatch(queue, request, buffers, BUFFERS);
}

ktune_status ktune_qgemm(ktune_queue *queue, const ktune_qgemm_desc *desc, ktune_buffer x,
                         ktune_buffer w, ktune_buffer y)
{
    REQUIRE(queue);
    REQUIRE(desc);
    qgemm qgemm;
    request request;
    TRY(describe(desc, &qgemm, &request));
    const ktune_buffer given[] = {
        x, w, y, qgemm.desc.bias, qgemm.desc.x_scales, qgemm.desc.residual};
    return LOCKED(queue, dispatch(&qgemm, queue, &request, given));
}

static ktune_status launch(const sequence *base, ktune_queue *queue, const ktune_buffer *given,
                           ktune_buffer workspace)
{
    const qgemm *qgemm = (const struct qgemm *)base;
    ktune_buffer buffers[BUFFERS];
    TRY(part_buffers(qgemm, queue->queue, given, workspace, buffers));
    return plan_launch(qgemm->plan, queue->queue, buffers,
                       buffer_at(workspace, base->workspace_bytes));
}

static void destroy(sequence *base)
{
    free(base);
}

static ktune_status make_plan(ktune_device *device, const ktune_qgemm_desc *desc, qgemm *qgemm,
                              ktune_plan **out_plan)
{
    request request;
    TRY(describe(desc, qgemm, &request));
    TRY(request_align(&request, qgemm->desc.alignment));
    size_t offsets = request.alignments[SCALES] | qgemm->value_bytes;
    request.alignments[SCALES] = (uint8_t)place_scales(qgemm, offsets & -offsets);
    TRY(plan_create(device, &request, out_plan));
    qgemm->plan = *out_plan;
    qgemm->base.launch = launch;
    qgemm->base.destroy = destroy;
    (*out_plan)->sequence = &qgemm->base;
    return KTUNE_OK;
}

ktune_status ktune_plan_qgemm(ktune_device *device, const ktune_qgemm_desc *desc,
                              ktune_plan **out_plan)
{
    TRY(begin_plan(device, desc, out_plan));
    qgemm *qgemm = malloc(sizeof *qgemm);
    ktune_status status = qgemm ? make_plan(device, desc, qgemm, out_plan) : out_of_memory();
    if (status != KTUNE_OK)
        free(qgemm);
    return status;
}
