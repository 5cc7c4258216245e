/* The public calls for sums, means and softmax. */
#include <inttypes.h>

#include "runtime/calls/lines.h"
#include "runtime/calls/tensor.h"

/* Checks the arguments of one operation, and gives the chain that does it. */
typedef ktune_status lowering(const ktune_device *device, const char *kernel, const void *desc,
                              const ktune_tensor *x, const ktune_tensor *y, chain *out_chain);

static ktune_status mark_axis(line_work *work, const ktune_tensor *x, int64_t axis)
{
    int64_t rank = (int64_t)x->rank;
    if (axis < -rank || axis >= rank)
        return fail(KTUNE_INVALID, "%s: x is %s, and has no axis %" PRId64, work->kernel, SHAPE(x),
                    axis);
    bool *marked = &work->marked[axis < 0 ? axis + rank : axis];
    if (*marked)
        return fail(KTUNE_INVALID, "%s: x is %s, and its axis %" PRId64 " is named twice",
                    work->kernel, SHAPE(x), axis);
    *marked = true;
    return KTUNE_OK;
}

static ktune_status check_and_lower(const ktune_device *device, const line_work *work,
                                    const ktune_tensor *x, const ktune_tensor *result,
                                    const ktune_tensor *y, chain *out_chain)
{
    if (!work->dtype)
        return fail(KTUNE_INVALID, "%s: 0 is not a ktune_dtype", work->kernel);
    TRY(ktune_supports(device, work->kernel, work->dtype));
    TRY(tensor_check_sizes(work->kernel, "y", y));
    if (!tensors_match(y, result))
        return fail(KTUNE_INVALID, "%s: y is %s, but the result for an x of %s is %s", work->kernel,
                    SHAPE(y), SHAPE(x), SHAPE(result));
    TRY(tensor_check_strides(work->kernel, "x", x, false));
    TRY(tensor_check_strides(work->kernel, "y", y, true));
    lower_lines(work, x, y, out_chain);
    return KTUNE_OK;
}

static ktune_status run(lowering *lower, const char *kernel, ktune_queue *queue, const void *desc,
                        const ktune_tensor *x, const ktune_tensor *y)
{
    chain chain;
    TRY(lower(queue->device, kernel, desc, x, y, &chain));
    return chain_run(&chain, queue, x->buffer, y->buffer);
}

static ktune_status plan(lowering *lower, const char *kernel, ktune_device *device,
                         const void *desc, const ktune_tensor *x, const ktune_tensor *y,
                         ktune_plan **out_plan)
{
    *out_plan = NULL;
    chain chain;
    TRY(lower(device, kernel, desc, x, y, &chain));
    return chain_plan(&chain, device, out_plan);
}

/* A macro, so that a message names the public call. */
#define REQUIRE_ALL(owner) \
    REQUIRE(owner);        \
    REQUIRE(desc);         \
    REQUIRE(x);            \
    REQUIRE(y)

/* ---- Sums and means ---- */

static ktune_status read_reduction(const char *kernel, const ktune_reduce_desc *theirs,
                                   const ktune_tensor *x, line_work *out_work, size_t *out_rank,
                                   int64_t out_sizes[KTUNE_MAX_RANK])
{
    ktune_reduce_desc desc;
    TRY(READ_DESC(ktune_reduce_desc, alignment, theirs, &desc));
    TRY(tensor_check_sizes(kernel, "x", x));
    if (desc.axis_count > 0 && !desc.axes)
        return fail(KTUNE_INVALID, "%s: axis_count is %zu, but the axes are NULL", kernel,
                    desc.axis_count);
    *out_work = (line_work){kernel, desc.dtype, desc.alignment, .reduces = true};
    for (size_t i = 0; i < desc.axis_count; i++)
        TRY(mark_axis(out_work, x, desc.axes[i]));

    *out_rank = 0;
    for (size_t i = 0; i < x->rank; i++) {
        out_work->marked[i] |= desc.axis_count == 0 && !desc.none_if_empty;
        if (!out_work->marked[i] || desc.keep_axes)
            out_sizes[(*out_rank)++] = out_work->marked[i] ? 1 : x->sizes[i];
    }
    return KTUNE_OK;
}

static ktune_status lower_reduction(const ktune_device *device, const char *kernel,
                                    const void *desc, const ktune_tensor *x, const ktune_tensor *y,
                                    chain *out_chain)
{
    line_work work;
    int64_t sizes[KTUNE_MAX_RANK];
    ktune_tensor result = {.sizes = sizes};
    TRY(read_reduction(kernel, desc, x, &work, &result.rank, sizes));
    return check_and_lower(device, &work, x, &result, y, out_chain);
}

ktune_status ktune_reduce_shape(const ktune_reduce_desc *desc, const ktune_tensor *x,
                                size_t *out_rank, int64_t out_sizes[KTUNE_MAX_RANK])
{
    REQUIRE(desc);
    REQUIRE(x);
    REQUIRE(out_rank);
    REQUIRE(out_sizes);
    line_work work;
    return read_reduction("reduce", desc, x, &work, out_rank, out_sizes);
}

ktune_status ktune_reduce_sum(ktune_queue *queue, const ktune_reduce_desc *desc,
                              const ktune_tensor *x, const ktune_tensor *y)
{
    REQUIRE_ALL(queue);
    return run(lower_reduction, "reduce_sum", queue, desc, x, y);
}

ktune_status ktune_reduce_mean(ktune_queue *queue, const ktune_reduce_desc *desc,
                               const ktune_tensor *x, const ktune_tensor *y)
{
    REQUIRE_ALL(queue);
    return run(lower_reduction, "reduce_mean", queue, desc, x, y);
}

ktune_status ktune_plan_reduce_sum(ktune_device *device, const ktune_reduce_desc *desc,
                                   const ktune_tensor *x, const ktune_tensor *y,
                                   ktune_plan **out_plan)
{
    REQUIRE_ALL(device);
    REQUIRE(out_plan);
    return plan(lower_reduction, "reduce_sum", device, desc, x, y, out_plan);
}

ktune_status ktune_plan_reduce_mean(ktune_device *device, const ktune_reduce_desc *desc,
                                    const ktune_tensor *x, const ktune_tensor *y,
                                    ktune_plan **out_plan)
{
    REQUIRE_ALL(device);
    REQUIRE(out_plan);
    return plan(lower_reduction, "reduce_mean", device, desc, x, y, out_plan);
}

/* ---- Softmax ---- */

static ktune_status lower_softmax(const ktune_device *device, const char *kernel,
                                  const void *theirs, const ktune_tensor *x, const ktune_tensor *y,
                                  chain *out_chain)
{
    ktune_softmax_desc desc;
    TRY(READ_DESC(ktune_softmax_desc, alignment, theirs, &desc));
    TRY(tensor_check_sizes(kernel, "x", x));
    line_work work = {kernel, desc.dtype, desc.alignment};
    TRY(mark_axis(&work, x, desc.axis));
    return check_and_lower(device, &work, x, x, y, out_chain);
}

ktune_status ktune_softmax(ktune_queue *queue, const ktune_softmax_desc *desc,
                           const ktune_tensor *x, const ktune_tensor *y)
{
    REQUIRE_ALL(queue);
    return run(lower_softmax, "softmax", queue, desc, x, y);
}

ktune_status ktune_plan_softmax(ktune_device *device, const ktune_softmax_desc *desc,
                                const ktune_tensor *x, const ktune_tensor *y, ktune_plan **out_plan)
{
    REQUIRE_ALL(device);
    REQUIRE(out_plan);
    return plan(lower_softmax, "softmax", device, desc, x, y, out_plan);
}
