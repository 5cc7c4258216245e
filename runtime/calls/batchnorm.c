/* The public batchnorm calls. */
#include <inttypes.h>
#include <math.h>

#include "backends/support/numbers.h"
#include "generated/batchnorm_args.h"
#include "runtime/calls/tensor.h"
#include "runtime/objects.h"
#include "runtime/packed/layout.h"

enum { BUFFERS = BATCHNORM_BUFFER_COUNT };
#define BUFFER(arg) ((arg)-BATCHNORM_X)

typedef struct batchnorm {
    sequence base;
    ktune_batchnorm_desc desc;
    int64_t sizes[BATCHNORM_SIZE_COUNT];
    size_t value_bytes;     /* of a packed x, after which its scales begin */
    const ktune_plan *plan; /* none in the one-call form */
} batchnorm;

/* ---- Shapes ---- */

static int64_t stride_of(const ktune_tensor *tensor, size_t axis)
{
    return stride_at(tensor, tensor->rank - 1 - axis);
}

/* Whether the axes, in some order, are row-major. */
static bool has_no_gaps(const ktune_tensor *tensor)
{
    int64_t covered = 1;
    for (size_t round = 0; round < tensor->rank; round++)
        for (size_t axis = 0; axis < tensor->rank; axis++)
            if (stride_of(tensor, axis) == covered)
                covered *= tensor->sizes[axis];
    return covered == tensor_count(tensor);
}

static ktune_status check_tensors(const ktune_tensor *x, const ktune_tensor *y)
{
    TRY(tensor_check_sizes("batchnorm", "x", x));
    TRY(tensor_check_sizes("batchnorm", "y", y));
    if (x->rank < 2)
        return fail(KTUNE_INVALID, "batchnorm: x is %s; it must have a batch and channels",
                    SHAPE(x));
    if (!tensors_match(x, y))
        return fail(KTUNE_INVALID, "batchnorm: y is %s, but x is %s", SHAPE(y), SHAPE(x));
    TRY(tensor_check_strides("batchnorm", "x", x, false));
    TRY(tensor_check_strides("batchnorm", "y", y, true));
    if (tensor_count(x) == 0)
        return KTUNE_OK;
    if (!has_no_gaps(x))
        return fail(KTUNE_UNSUPPORTED, "batchnorm: x is %s with strides %s; it must have no gaps",
                    SHAPE(x), format_list(x->strides, x->rank).text);
    for (size_t axis = 0; axis < x->rank; axis++)
        if (stride_of(x, axis) != stride_of(y, axis))
            return fail(KTUNE_UNSUPPORTED,
                        "batchnorm: axis %zu has a stride of %" PRId64 " in x and %" PRId64
                        " in y; they must be the same",
                        axis, stride_of(x, axis), stride_of(y, axis));
    return KTUNE_OK;
}

/* The kernel's n is whatever lies outside the channels in memory, and its plane what lies inside.
 */
static void set_shape(const ktune_tensor *x, int64_t *sizes)
{
    int64_t count = tensor_count(x), c = x->sizes[1], last = size_at(x, 0);
    int64_t plane = count == 0 ? 1 : c == 1 ? count / x->sizes[0] : stride_of(x, 1);
    int64_t w = count > 0 && plane % last == 0 ? last : plane;
    sizes[BATCHNORM_SIZE_N] = count == 0 ? 0 : count / c / plane;
    sizes[BATCHNORM_SIZE_C] = c;
    sizes[BATCHNORM_SIZE_H] = plane / w;
    sizes[BATCHNORM_SIZE_W] = w;
}

static ktune_status check_format(const ktune_packed_format *format, ktune_dtype dtype,
                                 const ktune_tensor *x)
{
    const ktune_tensor described = {.rank = format->rank, .sizes = format->sizes};
    if (format->dtype != dtype || !tensors_match(x, &described))
        return fail(KTUNE_INVALID, "batchnorm: x is %s of %s, but its format is %s of %s", SHAPE(x),
                    dtypes[dtype].name, SHAPE(&described), dtypes[format->dtype].name);
    if (x->strides)
        return fail(KTUNE_INVALID, "batchnorm: x is packed, so its strides must be NULL");
    if (!is_bitnet(dtype) && x->rank > BATCHNORM_AXES)
        return fail(KTUNE_UNSUPPORTED, "batchnorm: x is %s; in %s it may have %d axes at most",
                    SHAPE(x), dtypes[dtype].name, BATCHNORM_AXES);
    return KTUNE_OK;
}

/* BitNet's layout is the kernel's default. Of three axes, the last is w. */
static ktune_status set_format(const ktune_tensor *x, batchnorm *work)
{
    const ktune_packed_format *format = work->desc.format;
    packed_layout layout;
    TRY(packed_layout_of(format, &layout));
    TRY(check_format(format, work->desc.dtype, x));
    work->value_bytes = layout.value_bytes;
    work->sizes[BATCHNORM_SIZE_IN_BYTES] = layout.slot_bits != dtypes[layout.dtype].width;
    work->sizes[BATCHNORM_SIZE_SCALE_TYPE] = layout.scale_type == KTUNE_F32   ? 0
                                             : layout.scale_type == KTUNE_F16 ? 1
                                                                              : 2;
    for (size_t axis = 0; axis < layout.rank && !is_bitnet(layout.dtype); axis++) {
        int64_t *sizes = &work->sizes[axis < 2 ? axis : axis + BATCHNORM_AXES - layout.rank];
        sizes[BATCHNORM_SIZE_SLOT_N] = (int64_t)layout.slot_steps[axis];
        sizes[BATCHNORM_SIZE_BLOCK_N] = (int64_t)min_u64(layout.block[axis], layout.sizes[axis]);
        sizes[BATCHNORM_SIZE_STEP_N] = (int64_t)layout.scale_steps[axis];
    }
    return KTUNE_OK;
}

/* ---- Descriptors ---- */

static ktune_status check_desc(const ktune_batchnorm_desc *desc)
{
    if (!(desc->epsilon >= 0 && isfinite(desc->epsilon)))
        return fail(KTUNE_INVALID, "batchnorm: epsilon is %g; it must be finite, and 0 or more",
                    desc->epsilon);
    if (!(desc->momentum >= 0 && desc->momentum <= 1))
        return fail(KTUNE_INVALID, "batchnorm: momentum is %g; it must be from 0 to 1",
                    desc->momentum);
    if (!desc->training && (desc->running_mean.handle || desc->running_variance.handle))
        return fail(KTUNE_INVALID, "batchnorm: only training writes running statistics");
    if (dtype_is_packed(desc->dtype) != (desc->format != NULL))
        return fail(KTUNE_INVALID, "batchnorm: the format is %s; it is for the packed types",
                    desc->format ? "given" : "NULL");
    return KTUNE_OK;
}

static ktune_status set_factors(const void *opaque, ktune_plan *plan)
{
    const ktune_batchnorm_desc *desc = opaque;
    launch_set_factor(&plan->call.args[BATCHNORM_EPSILON], desc->dtype, desc->epsilon);
    launch_set_factor(&plan->call.args[BATCHNORM_MOMENTUM], desc->dtype, desc->momentum);
    return KTUNE_OK;
}

static ktune_status prepare(const ktune_device *device, const ktune_batchnorm_desc *theirs,
                            const ktune_tensor *x, const ktune_tensor *y, batchnorm *out_work,
                            request *out_request)
{
    *out_work = (batchnorm){0};
    ktune_batchnorm_desc *desc = &out_work->desc;
    TRY(READ_DESC(ktune_batchnorm_desc, alignment, theirs, desc));
    TRY(ktune_supports(device, "batchnorm", desc->dtype));
    TRY(check_desc(desc));
    TRY(check_tensors(x, y));
    set_shape(x, out_work->sizes);
    out_work->sizes[BATCHNORM_SIZE_TRAINING] = desc->training;
    out_work->sizes[BATCHNORM_SIZE_RUNNING] =
        desc->running_mean.handle || desc->running_variance.handle;
    if (desc->format)
        TRY(set_format(x, out_work));
    request_init(out_request, "batchnorm", desc->dtype, out_work->sizes, BATCHNORM_SIZE_COUNT);
    out_request->adjust = set_factors;
    out_request->desc = desc;
    return KTUNE_OK;
}

/* ---- The calls ---- */

/* Adds the scales to a caller's buffers, of which the running statistics may be left out. */
static ktune_status list_buffers(const batchnorm *work, const ktune_buffer *given,
                                 ktune_buffer out_buffers[BUFFERS])
{
    size_t count =
        BUFFER(work->sizes[BATCHNORM_SIZE_RUNNING] ? BATCHNORM_X_SCALES : BATCHNORM_RUNNING_MEAN);
    for (size_t i = 0; i < BUFFERS; i++)
        out_buffers[i] = i < count ? given[i] : (ktune_buffer){0};
    if (!dtype_is_packed(work->desc.dtype))
        return KTUNE_OK;
    ktune_buffer x = given[BUFFER(BATCHNORM_X)], y = given[BUFFER(BATCHNORM_Y)];
    if (x.handle && x.handle == y.handle && x.offset == y.offset)
        return fail(KTUNE_INVALID, "batchnorm: x is packed, so y can't have its buffer");
    out_buffers[BUFFER(BATCHNORM_X_SCALES)] = buffer_at(x, work->value_bytes);
    return KTUNE_OK;
}

ktune_status ktune_batchnorm(ktune_queue *queue, const ktune_batchnorm_desc *desc,
                             const ktune_tensor *x, ktune_buffer scale, ktune_buffer bias,
                             ktune_buffer mean, ktune_buffer variance, const ktune_tensor *y)
{
    REQUIRE(queue);
    REQUIRE(desc);
    REQUIRE(x);
    REQUIRE(y);
    batchnorm work;
    request request;
    TRY(prepare(queue->device, desc, x, y, &work, &request));
    const ktune_buffer given[] = {x->buffer,
                                  scale,
                                  bias,
                                  mean,
                                  variance,
                                  y->buffer,
                                  desc->running_mean,
                                  desc->running_variance};
    ktune_buffer buffers[BUFFERS];
    TRY(list_buffers(&work, given, buffers));
    return request_dispatch(queue, &request, buffers, BUFFERS);
}

static ktune_status launch(const sequence *base, ktune_queue *queue, const ktune_buffer *given,
                           ktune_buffer workspace)
{
    const batchnorm *work = (const batchnorm *)base;
    ktune_buffer buffers[BUFFERS];
    TRY(list_buffers(work, given, buffers));
    return plan_launch(work->plan, queue->queue, buffers, workspace);
}

ktune_status ktune_plan_batchnorm(ktune_device *device, const ktune_batchnorm_desc *desc,
                                  const ktune_tensor *x, const ktune_tensor *y,
                                  ktune_plan **out_plan)
{
    REQUIRE(device);
    REQUIRE(desc);
    REQUIRE(x);
    REQUIRE(y);
    REQUIRE(out_plan);
    *out_plan = NULL;
    batchnorm work;
    request request;
    TRY(prepare(device, desc, x, y, &work, &request));
    TRY(request_plan(device, &request, work.desc.alignment, out_plan));
    (*out_plan)->demands[BUFFER(BATCHNORM_X_SCALES)] = 1; /* they are read as bytes */
    work.base.launch = launch;
    work.plan = *out_plan;
    return plan_keep_sequence(out_plan, &work.base, sizeof work);
}
