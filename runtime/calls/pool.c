/* The public calls for pooling. */
#include <inttypes.h>

#include "backends/support/numbers.h"
#include "generated/pool_args.h"
#include "runtime/calls/images.h"
#include "runtime/calls/single.h"

static ktune_status read_desc(const char *kernel, const ktune_pool_desc *theirs,
                              ktune_pool_desc *desc)
{
#define SETTLE(field, fallback) TRY(settle(kernel, #field, &desc->field, fallback))
    REQUIRE_DESC(theirs);
    TRY(READ_DESC(ktune_pool_desc, alignment, theirs, desc));
    SETTLE(window_h, 0);
    SETTLE(window_w, 0);
    SETTLE(pad_top, 0);
    SETTLE(pad_bottom, 0);
    SETTLE(pad_left, 0);
    SETTLE(pad_right, 0);
    SETTLE(stride_h, 1);
    SETTLE(stride_w, 1);
    SETTLE(dilation_h, 1);
    SETTLE(dilation_w, 1);
    return KTUNE_OK;
}

/* As pool.yaml has it. `end` is where the image ends, counted from the start of its padding. */
static int64_t count_windows(bool ceil_mode, int64_t end, int64_t room, int64_t stride)
{
    int64_t last_start = ceil_mode ? (room + stride < end ? room + stride : end) - 1 : room;
    return last_start < 0 ? 0 : 1 + last_start / stride;
}

static ktune_status find_shape(const char *kernel, const ktune_pool_desc *desc,
                               const ktune_tensor *x, int64_t out_sizes[RANK])
{
    TRY(tensor_check(kernel, "x", x, false));
    TRY(check_images(kernel, "x", x));
    int64_t bottom = desc->pad_top + x->sizes[HEIGHT], right = desc->pad_left + x->sizes[WIDTH];
    int64_t room_h = bottom + desc->pad_bottom - (desc->window_h - 1) * desc->dilation_h - 1;
    int64_t room_w = right + desc->pad_right - (desc->window_w - 1) * desc->dilation_w - 1;
    int64_t rows = count_windows(desc->ceil_mode, bottom, room_h, desc->stride_h);
    int64_t columns = count_windows(desc->ceil_mode, right, room_w, desc->stride_w);
    if (!desc->window_h || !desc->window_w || !x->sizes[HEIGHT] || !x->sizes[WIDTH] || !rows ||
        !columns)
        return fail(KTUNE_INVALID,
                    "%s: x is %s and the window %" PRId64 " by %" PRId64
                    "; neither may be empty, and the dilated window must fit into the padded "
                    "images, or with ceil_mode overhang them by less than a stride",
                    kernel, SHAPE(x), desc->window_h, desc->window_w);
    out_sizes[0] = x->sizes[0];
    out_sizes[1] = x->sizes[1];
    out_sizes[HEIGHT] = rows;
    out_sizes[WIDTH] = columns;
    return KTUNE_OK;
}

ktune_status ktune_pool_shape(const ktune_pool_desc *desc, const ktune_tensor *x,
                              int64_t out_sizes[4])
{
    ktune_pool_desc own;
    REQUIRE(out_sizes);
    TRY(read_desc(__func__, desc, &own));
    return find_shape(__func__, &own, x, out_sizes);
}

static ktune_status describe(const char *kernel, const ktune_pool_desc *theirs,
                             const ktune_tensor *x, const ktune_tensor *y, single_call *out_call)
{
    ktune_pool_desc desc;
    int64_t y_sizes[RANK];
    unsigned of_x, of_y;
    TRY(read_desc(kernel, theirs, &desc));
    TRY(find_shape(kernel, &desc, x, y_sizes));
    TRY(tensor_check(kernel, "y", y, true));
    TRY(tensor_expect(kernel, "y", y, RANK, y_sizes));
    TRY(find_layouts(kernel, "x", x, &of_x));
    TRY(find_layouts(kernel, "y", y, &of_y));
    if (!(of_x & of_y))
        return fail(KTUNE_UNSUPPORTED, "%s: x and y must both be row-major, or both channels-last",
                    kernel);
    const int64_t sizes[] = {[POOL_SIZE_N] = x->sizes[0],
                             [POOL_SIZE_C] = x->sizes[1],
                             [POOL_SIZE_H] = x->sizes[HEIGHT],
                             [POOL_SIZE_W] = x->sizes[WIDTH],
                             [POOL_SIZE_R] = desc.window_h,
                             [POOL_SIZE_S] = desc.window_w,
                             [POOL_SIZE_PAD_H] = desc.pad_top,
                             [POOL_SIZE_PAD_W] = desc.pad_left,
                             [POOL_SIZE_STRIDE_H] = desc.stride_h,
                             [POOL_SIZE_STRIDE_W] = desc.stride_w,
                             [POOL_SIZE_DILATION_H] = desc.dilation_h,
                             [POOL_SIZE_DILATION_W] = desc.dilation_w,
                             [POOL_SIZE_PAD_BOTTOM] = spell_size(desc.pad_bottom),
                             [POOL_SIZE_PAD_RIGHT] = spell_size(desc.pad_right),
                             [POOL_SIZE_CHANNELS_LAST] = !(of_x & of_y & ROW_MAJOR),
                             [POOL_SIZE_CEIL_MODE] = desc.ceil_mode,
                             [POOL_SIZE_COUNTS_PADDING] = desc.counts_padding};
    SINGLE_INIT(out_call, kernel, desc, sizes, x, y);
    return KTUNE_OK;
}

ktune_status ktune_max_pool(ktune_queue *queue, const ktune_pool_desc *desc, const ktune_tensor *x,
                            const ktune_tensor *y)
{
    SINGLE_RUN(describe, "max_pool", desc, x, y);
}

ktune_status ktune_plan_max_pool(ktune_device *device, const ktune_pool_desc *desc,
                                 const ktune_tensor *x, const ktune_tensor *y,
                                 ktune_plan **out_plan)
{
    SINGLE_PLAN(describe, "max_pool", desc, x, y);
}

ktune_status ktune_average_pool(ktune_queue *queue, const ktune_pool_desc *desc,
                                const ktune_tensor *x, const ktune_tensor *y)
{
    SINGLE_RUN(describe, "average_pool", desc, x, y);
}

ktune_status ktune_plan_average_pool(ktune_device *device, const ktune_pool_desc *desc,
                                     const ktune_tensor *x, const ktune_tensor *y,
                                     ktune_plan **out_plan)
{
    SINGLE_PLAN(describe, "average_pool", desc, x, y);
}
