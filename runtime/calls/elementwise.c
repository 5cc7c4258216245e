/* The public elementwise calls. The kernel takes six axes, and is repeated along any others that
 * are left once those that continue each other have been joined. */
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/elementwise/axes.h"
#include "runtime/calls/axis.h"
#include "runtime/calls/tensor.h"
#include "runtime/objects.h"

static const char *const kernel_names[] = {"add",  "sub",  "mul",  "div",
                                           "relu", "gelu", "silu", "swiglu"};
static const char *const operand_names[] = {"a", "b", "c"};

typedef struct elementwise {
    sequence base;
    uint32_t operation;
    ktune_elementwise_desc desc;
    axis axes[KTUNE_MAX_RANK]; /* the loops, and then the kernel's; outermost first */
    size_t axis_count, loop_count;
    const ktune_plan *plan; /* none in the one-call form */
} elementwise;

/* ---- Shapes ---- */

static ktune_status broadcast(const char *name, const ktune_tensor *a, const ktune_tensor *b,
                              size_t *out_rank, int64_t out_sizes[KTUNE_MAX_RANK])
{
    TRY(tensor_check_sizes(name, "a", a));
    TRY(tensor_check_sizes(name, "b", b));
    size_t rank = max_u64(a->rank, b->rank);
    for (size_t place = 0; place < rank; place++) {
        int64_t in_a = size_at(a, place), in_b = size_at(b, place);
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return fail(KTUNE_INVALID,
                        "%s: a is %s and b is %s; from the last, each pair of sizes must agree or "
                        "hold a 1",
                        name, SHAPE(a), SHAPE(b));
        out_sizes[rank - 1 - place] = in_a == 1 ? in_b : in_a;
    }
    *out_rank = rank;
    return KTUNE_OK;
}

ktune_status ktune_broadcast_shape(const ktune_tensor *a, const ktune_tensor *b, size_t *out_rank,
                                   int64_t out_sizes[KTUNE_MAX_RANK])
{
    REQUIRE(a);
    REQUIRE(b);
    REQUIRE(out_rank);
    REQUIRE(out_sizes);
    return broadcast(__func__, a, b, out_rank, out_sizes);
}

static ktune_status check_tensors(uint32_t operation, const ktune_tensor *const tensors[OPERANDS])
{
    const char *name = kernel_names[operation];
    const ktune_tensor *a = tensors[OPERAND_A], *b = tensors[OPERAND_B], *c = tensors[OPERAND_C];
    int64_t sizes[KTUNE_MAX_RANK];
    ktune_tensor result = {.sizes = sizes};
    TRY(broadcast(name, a, b, &result.rank, sizes));
    TRY(tensor_check_sizes(name, "c", c));
    if (!tensors_match(c, &result))
        return is_unary(operation)
                   ? fail(KTUNE_INVALID, "%s: c is %s, but a is %s", name, SHAPE(c), SHAPE(a))
                   : fail(KTUNE_INVALID, "%s: c is %s, but %s and %s broadcast to %s", name,
                          SHAPE(c), SHAPE(a), SHAPE(b), SHAPE(&result));
    for (operand i = 0; i < OPERANDS; i++)
        TRY(tensor_check_strides(name, operand_names[i], tensors[i], i == OPERAND_C));
    return KTUNE_OK;
}

/* ---- Axes ---- */

static int by_falling_stride(const void *left, const void *right)
{
    int64_t a = ((const axis *)left)->strides[OPERAND_C];
    int64_t b = ((const axis *)right)->strides[OPERAND_C];
    return (a < b) - (a > b);
}

/* Those longer than 1, in the order in which c has them in memory, and as few as can be. */
static size_t list_axes(const ktune_tensor *const tensors[OPERANDS], axis *out_axes)
{
    const ktune_tensor *c = tensors[OPERAND_C];
    if (tensor_count(c) <= 1) {
        out_axes[0] = (axis){tensor_count(c), {1, 1, 1}};
        return 1;
    }
    size_t count = 0, last = 0;
    for (size_t place = 0; place < c->rank; place++) {
        out_axes[count].size = size_at(c, place);
        for (operand i = 0; i < OPERANDS; i++)
            out_axes[count].strides[i] = stride_at(tensors[i], place);
        count += size_at(c, place) > 1;
    }
    qsort(out_axes, count, sizeof *out_axes, by_falling_stride);
    for (size_t i = 1; i < count; i++) {
        axis inner = out_axes[i];
        if (axis_continues(out_axes[last], inner))
            inner.size *= out_axes[last].size;
        else
            last++;
        out_axes[last] = inner;
    }
    return last + 1;
}

/* The shortest axes become the loops, but never the innermost. */
static void choose_loops(elementwise *work)
{
    for (; work->axis_count - work->loop_count > ALL_AXES; work->loop_count++) {
        axis *rest = &work->axes[work->loop_count];
        size_t shortest = 0;
        for (size_t i = 1; i + 1 < work->axis_count - work->loop_count; i++)
            shortest = rest[i].size < rest[shortest].size ? i : shortest;
        axis loop = rest[shortest];
        memmove(rest + 1, rest, shortest * sizeof *rest);
        rest[0] = loop;
    }
}

static bool repeats(axis axis)
{
    return axis.strides[OPERAND_A] == 0 || axis.strides[OPERAND_B] == 0;
}

/* Fewer axes than three take the places that they have in the tuned shapes: the last is `inner`
 * only if it repeats an operand. The strides of the others are left to their defaults. */
static void request_kernel(const elementwise *work, request *out_request)
{
    size_t all = work->axis_count - work->loop_count, count = min_u64(all, ELEMENTWISE_AXES);
    const axis *axes = &work->axes[work->axis_count - count];
    size_t end = count == ELEMENTWISE_AXES || repeats(axes[count - 1]) ? 3 : 2;
    int64_t sizes[ELEMENTWISE_SIZE_COUNT] = {1, 1, 1};
    for (size_t i = 0, place = end - count; i < count; i++, place++) {
        sizes[ELEMENTWISE_SIZE_OUTER + place] = axes[i].size;
        sizes[ELEMENTWISE_SIZE_BROADCAST] |= repeats(axes[i]);
        for (operand j = 0; j < OPERANDS; j++)
            sizes[ELEMENTWISE_SIZE_A_OUTER + j * ELEMENTWISE_AXES + place] =
                spell_size(axes[i].strides[j]);
    }
    for (size_t i = 0; i < all - count; i++) {
        axis further = *(axes - 1 - i);
        sizes[ELEMENTWISE_SIZE_N4 + i] = further.size;
        for (operand j = 0; j < OPERANDS; j++)
            sizes[ELEMENTWISE_SIZE_A_N4 + j * ELEMENTWISE_AXES + i] =
                spell_size(further.strides[j]);
    }
    request_init(out_request, kernel_names[work->operation], work->desc.dtype, sizes,
                 COUNT_OF(sizes));
}

/* ---- Running, with the queue's mutex held ---- */

static size_t step_bytes(const elementwise *work, size_t loop, operand operand)
{
    return (size_t)work->axes[loop].strides[operand] * dtypes[work->desc.dtype].size;
}

static ktune_status run_kernel(const elementwise *work, ktune_queue *queue,
                               const ktune_buffer buffers[OPERANDS])
{
    if (work->plan)
        return plan_launch(work->plan, queue->queue, buffers, (ktune_buffer){0});
    request request;
    request_kernel(work, &request);
    return queue_dispatch(queue, &request, buffers, OPERANDS);
}

static ktune_status run_loops(const elementwise *work, size_t loop, ktune_queue *queue,
                              const ktune_buffer buffers[OPERANDS])
{
    if (loop == work->loop_count)
        return run_kernel(work, queue, buffers);
    for (size_t index = 0; index < (size_t)work->axes[loop].size; index++) {
        ktune_buffer moved[OPERANDS];
        for (operand i = 0; i < OPERANDS; i++)
            moved[i] = buffer_at(buffers[i], index * step_bytes(work, loop, i));
        TRY(run_loops(work, loop + 1, queue, moved));
    }
    return KTUNE_OK;
}

static ktune_status check_in_place(const elementwise *work, const ktune_buffer buffers[OPERANDS],
                                   operand input)
{
    ktune_buffer c = buffers[OPERAND_C];
    if (!c.handle || buffers[input].handle != c.handle || buffers[input].offset != c.offset)
        return KTUNE_OK;
    for (size_t i = 0; i < work->axis_count; i++)
        if (work->axes[i].strides[input] != work->axes[i].strides[OPERAND_C])
            return fail(KTUNE_INVALID,
                        "%s: c has the buffer of %s, so it must have its shape and its strides",
                        kernel_names[work->operation], operand_names[input]);
    return KTUNE_OK;
}

/* An activation has no b, and a stands in for it throughout this file. */
static ktune_status launch(const sequence *base, ktune_queue *queue, const ktune_buffer *given,
                           ktune_buffer workspace)
{
    (void)workspace;
    const elementwise *work = (const elementwise *)base;
    size_t b = !is_unary(work->operation);
    const ktune_buffer buffers[] = {given[0], given[b], given[b + 1]};
    TRY(check_in_place(work, buffers, OPERAND_A));
    TRY(check_in_place(work, buffers, OPERAND_B));
    return run_loops(work, 0, queue, buffers);
}

/* ---- The calls ---- */

static ktune_status prepare(const ktune_device *device, uint32_t operation,
                            const ktune_elementwise_desc *desc, const ktune_tensor *a,
                            const ktune_tensor *b, const ktune_tensor *c, elementwise *out_work)
{
    if (!device || !desc || !a || !b || !c)
        return fail(KTUNE_INVALID, "%s: '%s' is NULL", kernel_names[operation],
                    !device ? "device"
                    : !desc ? "desc"
                    : !a    ? "a"
                    : !b    ? "b"
                            : "c");
    *out_work = (elementwise){{.launch = launch}, operation};
    TRY(READ_DESC(ktune_elementwise_desc, alignment, desc, &out_work->desc));
    TRY(ktune_supports(device, kernel_names[operation], desc->dtype));
    const ktune_tensor *tensors[] = {a, b, c};
    TRY(check_tensors(operation, tensors));
    out_work->axis_count = list_axes(tensors, out_work->axes);
    choose_loops(out_work);
    return KTUNE_OK;
}

static ktune_status run(ktune_queue *queue, uint32_t operation, const ktune_elementwise_desc *desc,
                        const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c)
{
    if (!queue)
        return fail(KTUNE_INVALID, "%s: 'queue' is NULL", kernel_names[operation]);
    elementwise work;
    TRY(prepare(queue->device, operation, desc, a, b, c, &work));
    const ktune_buffer buffers[] = {a->buffer, is_unary(operation) ? c->buffer : b->buffer,
                                    c->buffer};
    return LOCKED(queue, launch(&work.base, queue, buffers, (ktune_buffer){0}));
}

/* What the buffers are still aligned to as the loops move through them. An alignment that is no
 * power of two is left as it is, to be refused. */
static size_t alignment_in_loops(const elementwise *work)
{
    size_t given = work->desc.alignment, offsets = given | FULL_ALIGNMENT;
    for (size_t loop = 0; loop < work->loop_count; loop++)
        for (operand i = 0; i < OPERANDS; i++)
            offsets |= step_bytes(work, loop, i);
    return given & (given - 1) ? given : offsets & -offsets;
}

static ktune_status plan(ktune_device *device, uint32_t operation,
                         const ktune_elementwise_desc *desc, const ktune_tensor *a,
                         const ktune_tensor *b, const ktune_tensor *c, ktune_plan **out_plan)
{
    if (!out_plan)
        return fail(KTUNE_INVALID, "%s: 'out_plan' is NULL", kernel_names[operation]);
    *out_plan = NULL;
    elementwise work;
    request request;
    TRY(prepare(device, operation, desc, a, b, c, &work));
    request_kernel(&work, &request);
    TRY(request_plan(device, &request, alignment_in_loops(&work), out_plan));
    work.plan = *out_plan;
    return plan_keep_sequence(out_plan, &work.base, sizeof work);
}

ktune_status ktune_add(ktune_queue *queue, const ktune_elementwise_desc *desc,
                       const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_ADD, desc, a, b, c);
}

ktune_status ktune_sub(ktune_queue *queue, const ktune_elementwise_desc *desc,
                       const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_SUB, desc, a, b, c);
}

ktune_status ktune_mul(ktune_queue *queue, const ktune_elementwise_desc *desc,
                       const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_MUL, desc, a, b, c);
}

ktune_status ktune_div(ktune_queue *queue, const ktune_elementwise_desc *desc,
                       const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_DIV, desc, a, b, c);
}

ktune_status ktune_relu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                        const ktune_tensor *a, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_RELU, desc, a, a, c);
}

ktune_status ktune_gelu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                        const ktune_tensor *a, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_GELU, desc, a, a, c);
}

ktune_status ktune_silu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                        const ktune_tensor *a, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_SILU, desc, a, a, c);
}

ktune_status ktune_swiglu(ktune_queue *queue, const ktune_elementwise_desc *desc,
                          const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c)
{
    return run(queue, ELEMENTWISE_SWIGLU, desc, a, b, c);
}

ktune_status ktune_plan_add(ktune_device *device, const ktune_elementwise_desc *desc,
                            const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c,
                            ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_ADD, desc, a, b, c, out_plan);
}

ktune_status ktune_plan_sub(ktune_device *device, const ktune_elementwise_desc *desc,
                            const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c,
                            ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_SUB, desc, a, b, c, out_plan);
}

ktune_status ktune_plan_mul(ktune_device *device, const ktune_elementwise_desc *desc,
                            const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c,
                            ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_MUL, desc, a, b, c, out_plan);
}

ktune_status ktune_plan_div(ktune_device *device, const ktune_elementwise_desc *desc,
                            const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c,
                            ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_DIV, desc, a, b, c, out_plan);
}

ktune_status ktune_plan_relu(ktune_device *device, const ktune_elementwise_desc *desc,
                             const ktune_tensor *a, const ktune_tensor *c, ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_RELU, desc, a, a, c, out_plan);
}

ktune_status ktune_plan_gelu(ktune_device *device, const ktune_elementwise_desc *desc,
                             const ktune_tensor *a, const ktune_tensor *c, ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_GELU, desc, a, a, c, out_plan);
}

ktune_status ktune_plan_silu(ktune_device *device, const ktune_elementwise_desc *desc,
                             const ktune_tensor *a, const ktune_tensor *c, ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_SILU, desc, a, a, c, out_plan);
}

ktune_status ktune_plan_swiglu(ktune_device *device, const ktune_elementwise_desc *desc,
                               const ktune_tensor *a, const ktune_tensor *b, const ktune_tensor *c,
                               ktune_plan **out_plan)
{
    return plan(device, ELEMENTWISE_SWIGLU, desc, a, b, c, out_plan);
}
