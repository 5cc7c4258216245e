/* The public calls for products of tensors. For each index of a lowering's loops, they copy the
 * operands that need it, multiply, and copy C back. */
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/cast_args.h"
#include "runtime/calls/lowering.h"
#include "runtime/calls/products.h"
#include "runtime/calls/tensor.h"

enum { COPY_ALIGNMENT = 512 }; /* enough for a binding or a sub-buffer on any device */

/* The first three have the numbers of their operands. */
typedef enum step { COPY_A, COPY_B, COPY_C, MULTIPLY, COPY_BACK, STEPS } step;

typedef struct matmul {
    sequence base;
    ktune_matmul_desc desc;
    lowering lowering;
    size_t copy_offsets[OPERANDS];
    ktune_plan *plans[STEPS]; /* none in the one-call form */
} matmul;

/* A request, and the descriptor that it refers to. */
typedef struct step_request {
    request request;
    ktune_gemm_desc gemm;
    ktune_gemv_desc gemv;
} step_request;

static ktune_dtype type_of(const matmul *matmul, operand operand)
{
    ktune_dtype dtype = matmul->desc.dtype;
    return operand == OPERAND_C && gives_f32(dtype, matmul->desc.f32_result) ? KTUNE_F32 : dtype;
}

static size_t bytes_of(const matmul *matmul, operand operand, int64_t elements)
{
    return (size_t)elements * dtypes[type_of(matmul, operand)].size;
}

/* ---- What each step asks of its kernel ---- */

static operand operand_of(step step)
{
    return step == COPY_BACK ? OPERAND_C : (operand)step;
}

static bool has_step(const matmul *matmul, step step)
{
    if (step == COPY_C && matmul->desc.beta == 0)
        return false;
    return step == MULTIPLY || matmul->lowering.copied[operand_of(step)];
}

static void request_copy(const matmul *matmul, step step, request *out_request)
{
    operand operand = operand_of(step);
    const matrices *given = &matmul->lowering.given[operand];
    const matrices *passed = &matmul->lowering.passed[operand];
    const matrices *in = step == COPY_BACK ? passed : given;
    const matrices *out = step == COPY_BACK ? given : passed;
    int64_t sizes[CAST_SIZE_COUNT] = {0};
    for (size_t i = 0; i < CAST_AXES; i++) {
        sizes[CAST_SIZE_BATCH + i] =
            i < CAST_SIZE_N ? spell_size(given->sizes[i]) : given->sizes[i];
        sizes[CAST_SIZE_IN_MATRIX + i] = spell_size(in->strides[i]);
        sizes[CAST_SIZE_OUT_MATRIX + i] = spell_size(out->strides[i]);
    }
    request_init(out_request, "strided_copy", type_of(matmul, operand), sizes, COUNT_OF(sizes));
}

/* A stride that addresses nothing is left out, so that the shape is the one that a table has. */
static int64_t row_stride(matrices given)
{
    matrices stored = is_row_major(given) ? given : transposed(given);
    return stored.sizes[ROWS] > 1 && stored.sizes[COLUMNS] > 0 ? stored.strides[ROWS] : 0;
}

static int64_t batch_stride(const matrices *passed, operand operand)
{
    if (passed[OPERAND_C].sizes[BATCH] == 1)
        return 0;
    return passed[operand].sizes[BATCH] == 1 ? KTUNE_BROADCAST : passed[operand].strides[BATCH];
}

static ktune_gemm_desc as_gemm(const matmul *matmul)
{
    const matrices *passed = matmul->lowering.passed;
    return (ktune_gemm_desc){.size = sizeof(ktune_gemm_desc),
                             .dtype = matmul->desc.dtype,
                             .trans_a = !is_row_major(passed[OPERAND_A]),
                             .trans_b = !is_row_major(passed[OPERAND_B]),
                             .m = passed[OPERAND_C].sizes[ROWS],
                             .n = passed[OPERAND_C].sizes[COLUMNS],
                             .k = passed[OPERAND_A].sizes[COLUMNS],
                             .alpha = matmul->desc.alpha,
                             .beta = matmul->desc.beta,
                             .lda = row_stride(passed[OPERAND_A]),
                             .ldb = row_stride(passed[OPERAND_B]),
                             .ldc = row_stride(passed[OPERAND_C]),
                             .batch = passed[OPERAND_C].sizes[BATCH],
                             .stride_a = batch_stride(passed, OPERAND_A),
                             .stride_b = batch_stride(passed, OPERAND_B),
                             .stride_c = batch_stride(passed, OPERAND_C),
                             .f32_result = matmul->desc.f32_result};
}

/* Of a product with one column. */
static ktune_gemv_desc as_gemv(const ktune_gemm_desc *gemm)
{
    return (ktune_gemv_desc){.size = sizeof(ktune_gemv_desc),
                             .dtype = gemm->dtype,
                             .trans = gemm->trans_a,
                             .m = gemm->trans_a ? gemm->k : gemm->m,
                             .n = gemm->trans_a ? gemm->m : gemm->k,
                             .alpha = gemm->alpha,
                             .beta = gemm->beta,
                             .lda = gemm->lda,
                             .incx = gemm->ldb,
                             .incy = gemm->ldc,
                             .batch = gemm->batch,
                             .stride_a = gemm->stride_a,
                             .stride_x = gemm->stride_b,
                             .stride_y = gemm->stride_c,
                             .f32_result = gemm->f32_result};
}

static void request_step(const matmul *matmul, step step, step_request *out)
{
    if (step != MULTIPLY) {
        request_copy(matmul, step, &out->request);
        return;
    }
    out->gemm = as_gemm(matmul);
    if (out->gemm.n == 1) {
        out->gemv = as_gemv(&out->gemm);
        gemv_request(&out->gemv, &out->request);
    } else {
        gemm_request(&out->gemm, &out->request);
    }
}

/* ---- Running the steps, with the queue's mutex held ---- */

static ktune_status run_step(const matmul *matmul, step step, ktune_queue *queue,
                             const ktune_buffer *buffers, ktune_buffer workspace)
{
    if (matmul->plans[step])
        return plan_launch(matmul->plans[step], queue->queue, buffers,
                           buffer_at(workspace, matmul->base.workspace_bytes));
    step_request asked;
    request_step(matmul, step, &asked);
    return queue_dispatch(queue, &asked.request, buffers, step == MULTIPLY ? OPERANDS : 2);
}

static ktune_status run_steps(const matmul *matmul, ktune_queue *queue,
                              const ktune_buffer given[OPERANDS], ktune_buffer workspace)
{
    ktune_buffer passed[OPERANDS];
    for (operand i = 0; i < OPERANDS; i++)
        passed[i] =
            matmul->lowering.copied[i] ? buffer_at(workspace, matmul->copy_offsets[i]) : given[i];
    const ktune_buffer *buffers[STEPS] = {
        [COPY_A] = (ktune_buffer[]){given[OPERAND_A], passed[OPERAND_A]},
        [COPY_B] = (ktune_buffer[]){given[OPERAND_B], passed[OPERAND_B]},
        [COPY_C] = (ktune_buffer[]){given[OPERAND_C], passed[OPERAND_C]},
        [MULTIPLY] = passed,
        [COPY_BACK] = (ktune_buffer[]){passed[OPERAND_C], given[OPERAND_C]}};
    for (step step = 0; step < STEPS; step++)
        if (has_step(matmul, step))
            TRY(run_step(matmul, step, queue, buffers[step], workspace));
    return KTUNE_OK;
}

/* Runs the first `count` loops. */
static ktune_status run_loops(const matmul *matmul, size_t count, ktune_queue *queue,
                              const ktune_buffer given[OPERANDS], ktune_buffer workspace)
{
    if (count == 0)
        return run_steps(matmul, queue, given, workspace);
    const axis *loop = &matmul->lowering.loops[count - 1];
    for (int64_t index = 0; index < loop->size; index++) {
        ktune_buffer moved[OPERANDS];
        for (operand i = 0; i < OPERANDS; i++)
            moved[i] = buffer_at(given[i], bytes_of(matmul, i, index * loop->strides[i]));
        TRY(run_loops(matmul, count - 1, queue, moved, workspace));
    }
    return KTUNE_OK;
}

/* The kernels would name the buffers otherwise, after a swap or a copy. */
static ktune_status check_buffers(const matmul *matmul, const ktune_buffer *buffers)
{
    const matrices *given = matmul->lowering.given;
    bool is_written = given[OPERAND_C].sizes[ROWS] > 0;
    bool are_read = given[OPERAND_A].sizes[COLUMNS] > 0;
    for (operand i = 0; i < OPERANDS; i++)
        if (!buffers[i].handle && (i == OPERAND_C ? is_written : are_read))
            return fail(KTUNE_INVALID, "matmul: the buffer of %c is NULL", 'a' + i);
    return KTUNE_OK;
}

static ktune_status launch(const sequence *base, ktune_queue *queue, const ktune_buffer *buffers,
                           ktune_buffer workspace)
{
    const matmul *matmul = (const struct matmul *)base;
    TRY(check_buffers(matmul, buffers));
    bool swapped = matmul->lowering.swapped;
    const ktune_buffer given[] = {buffers[swapped], buffers[!swapped], buffers[OPERAND_C]};
    return run_loops(matmul, matmul->lowering.loop_count, queue, given, workspace);
}

/* ---- The calls ---- */

/* The product's own plan is the one that holds the sequence. */
static void destroy(sequence *base)
{
    for (step step = 0; step < STEPS; step++)
        if (step != MULTIPLY)
            ktune_plan_destroy(((matmul *)base)->plans[step]);
    free(base);
}

static ktune_status prepare(const ktune_device *device, const ktune_matmul_desc *desc,
                            const ktune_tensor *const tensors[OPERANDS], matmul *out_matmul)
{
    *out_matmul = (matmul){.base = {.launch = launch, .destroy = destroy}};
    TRY(READ_DESC(ktune_matmul_desc, alignment, desc, &out_matmul->desc));
    TRY(ktune_supports(device, "gemm", desc->dtype));
    contraction contraction;
    TRY(contraction_read(tensors, &contraction));
    out_matmul->lowering = lower(contraction, desc->alpha != 0);
    for (operand i = 0; i < OPERANDS; i++) {
        const matrices *copy = &out_matmul->lowering.passed[i];
        int64_t count =
            out_matmul->lowering.copied[i] ? copy->sizes[BATCH] * copy->strides[BATCH] : 0;
        out_matmul->copy_offsets[i] = out_matmul->base.workspace_bytes;
        out_matmul->base.workspace_bytes +=
            round_up(bytes_of(out_matmul, i, count), COPY_ALIGNMENT);
    }
    return KTUNE_OK;
}

static ktune_status dispatch(const matmul *matmul, ktune_queue *queue, const ktune_buffer *buffers)
{
    TRY(scratch_reserve(queue->queue, &queue->staging, matmul->base.workspace_bytes));
    return launch(&matmul->base, queue, buffers, queue->staging.buffer);
}

ktune_status ktune_matmul(ktune_queue *queue, const ktune_matmul_desc *desc, const ktune_tensor *a,
                          const ktune_tensor *b, const ktune_tensor *c)
{
    REQUIRE(queue);
    REQUIRE(desc);
    REQUIRE(a);
    REQUIRE(b);
    REQUIRE(c);
    matmul matmul;
    TRY(prepare(queue->device, desc, (const ktune_tensor *[]){a, b, c}, &matmul));
    const ktune_buffer buffers[] = {a->buffer, b->buffer, c->buffer};
    return LOCKED(queue, dispatch(&matmul, queue, buffers));
}

/* What the buffers are still aligned to as the loops move through them. */
static size_t alignment_in_loops(const matmul *matmul)
{
    size_t offsets = matmul->desc.alignment | FULL_ALIGNMENT;
    for (size_t loop = 0; loop < matmul->lowering.loop_count; loop++)
        for (operand i = 0; i < OPERANDS; i++)
            if (!matmul->lowering.copied[i])
                offsets |= bytes_of(matmul, i, matmul->lowering.loops[loop].strides[i]);
    return offsets & -offsets;
}

static ktune_status plan_steps(ktune_device *device, matmul *matmul)
{
    size_t alignment = matmul->desc.alignment;
    if (alignment & (alignment - 1))
        return fail(KTUNE_INVALID, "matmul: alignment is %zu; it must be a power of two",
                    alignment);
    for (step step = 0; step < STEPS; step++) {
        if (!has_step(matmul, step))
            continue;
        step_request asked;
        request_step(matmul, step, &asked);
        TRY(request_plan(device, &asked.request, step == MULTIPLY ? alignment_in_loops(matmul) : 1,
                         &matmul->plans[step]));
    }
    return KTUNE_OK;
}

ktune_status ktune_plan_matmul(ktune_device *device, const ktune_matmul_desc *desc,
                               const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c,
                               ktune_plan **out_plan)
{
    REQUIRE(device);
    REQUIRE(desc);
    REQUIRE(a);
    REQUIRE(b);
    REQUIRE(c);
    REQUIRE(out_plan);
    *out_plan = NULL;
    matmul *matmul = malloc(sizeof *matmul);
    if (!matmul)
        return out_of_memory();
    ktune_status status = prepare(device, desc, (const ktune_tensor *[]){a, b, c}, matmul);
    if (status == KTUNE_OK)
        status = plan_steps(device, matmul);
    if (status == KTUNE_OK) {
        *out_plan = matmul->plans[MULTIPLY];
        (*out_plan)->sequence = &matmul->base;
    } else {
        ktune_plan_destroy(matmul->plans[MULTIPLY]);
        destroy(&matmul->base);
    }
    return status;
}
