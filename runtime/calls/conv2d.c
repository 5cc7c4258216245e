/* The public calls for convolution. */
#include <inttypes.h>

#include "generated/conv2d_args.h"
#include "runtime/calls/images.h"
#include "runtime/calls/products.h"
#include "runtime/calls/tensor.h"

/* A caller's descriptor with its defaults spelt out, and what follows from it. */
typedef struct convolution {
    ktune_conv2d_desc desc;
    int64_t y_sizes[RANK];
    bool channels_last, filters_last;
} convolution;

static ktune_status read_desc(const ktune_conv2d_desc *theirs, ktune_conv2d_desc *desc)
{
#define SETTLE(field, fallback) TRY(settle("conv2d", #field, &desc->field, fallback))
    TRY(READ_DESC(ktune_conv2d_desc, bias, theirs, desc));
    SETTLE(pad_top, 0);
    SETTLE(pad_bottom, 0);
    SETTLE(pad_left, 0);
    SETTLE(pad_right, 0);
    SETTLE(stride_h, 1);
    SETTLE(stride_w, 1);
    SETTLE(dilation_h, 1);
    SETTLE(dilation_w, 1);
    SETTLE(groups, 1);
    return KTUNE_OK;
}

static ktune_status check_groups(int64_t groups, const ktune_tensor *x, const ktune_tensor *w)
{
    if (x->sizes[1] % groups != 0 || x->sizes[1] / groups != w->sizes[1])
        return fail(KTUNE_INVALID,
                    "conv2d: X is %s and W is %s; X's channels must be W's times the groups, which "
                    "are %" PRId64,
                    SHAPE(x), SHAPE(w), groups);
    if (w->sizes[0] % groups != 0)
        return fail(KTUNE_INVALID,
                    "conv2d: W is %s; its filters must be a multiple of the %" PRId64 " groups",
                    SHAPE(w), groups);
    return KTUNE_OK;
}

static ktune_status count_windows(const char *axis, int64_t padded, int64_t taps, int64_t stride,
                                  int64_t dilation, int64_t *out_count)
{
    if (taps == 0)
        return fail(KTUNE_INVALID, "conv2d: the filters' %s is 0; it must be 1 or more", axis);
    if (padded == 0 || taps - 1 > (padded - 1) / dilation)
        return fail(KTUNE_INVALID,
                    "conv2d: the filters' %s is %" PRId64 " with a dilation of %" PRId64
                    "; that must fit into the padded images' %" PRId64,
                    axis, taps, dilation, padded);
    *out_count = (padded - 1 - (taps - 1) * dilation) / stride + 1;
    return KTUNE_OK;
}

static ktune_status understand(const ktune_conv2d_desc *theirs, const ktune_tensor *x,
                               const ktune_tensor *w, convolution *out)
{
    const ktune_conv2d_desc *desc = &out->desc;
    TRY(read_desc(theirs, &out->desc));
    TRY(check_images("conv2d", "X", x));
    TRY(check_images("conv2d", "W", w));
    TRY(check_groups(desc->groups, x, w));
    out->y_sizes[0] = x->sizes[0];
    out->y_sizes[1] = w->sizes[0];
    TRY(count_windows("height", desc->pad_top + x->sizes[HEIGHT] + desc->pad_bottom,
                      w->sizes[HEIGHT], desc->stride_h, desc->dilation_h, &out->y_sizes[HEIGHT]));
    return count_windows("width", desc->pad_left + x->sizes[WIDTH] + desc->pad_right,
                         w->sizes[WIDTH], desc->stride_w, desc->dilation_w, &out->y_sizes[WIDTH]);
}

static ktune_status check_layouts(convolution *understood, const ktune_tensor *x,
                                  const ktune_tensor *w, const ktune_tensor *y)
{
    const ktune_tensor wanted = {.rank = RANK, .sizes = understood->y_sizes};
    TRY(check_images("conv2d", "Y", y));
    if (!tensors_match(y, &wanted))
        return fail(KTUNE_INVALID, "conv2d: Y is %s; it must be %s", SHAPE(y), SHAPE(&wanted));
    unsigned of_x, of_w, of_y;
    TRY(find_layouts("conv2d", "X", x, &of_x));
    TRY(find_layouts("conv2d", "W", w, &of_w));
    TRY(find_layouts("conv2d", "Y", y, &of_y));
    of_w &= understood->desc.w_layout == KTUNE_WEIGHTS_PLAIN ? of_w : CHANNELS_LAST;
    if (!of_w)
        return fail(KTUNE_INVALID, "conv2d: W is row-major; prepared filters are channels-last");
    understood->filters_last = !(of_w & ROW_MAJOR);
    understood->channels_last = !(of_x & of_w & of_y & ROW_MAJOR);
    if (understood->channels_last && !(of_x & of_y & CHANNELS_LAST))
        return fail(KTUNE_UNSUPPORTED,
                    "conv2d: %s is row-major; it must be channels-last, as %s is",
                    of_x & CHANNELS_LAST ? "Y" : "X",
                    understood->filters_last ? "W"
                    : of_x & CHANNELS_LAST   ? "X"
                                             : "Y");
    return KTUNE_OK;
}

static ktune_status check_prepared(const ktune_conv2d_desc *desc, const ktune_tensor *w)
{
    if (desc->w_layout && desc->groups > 1 && w->sizes[0] / desc->groups % 16 != 0)
        return fail(
            KTUNE_UNSUPPORTED,
            "conv2d: prepared filters need a multiple of 16 in each group; pass these unprepared");
    if (desc->w_layout == KTUNE_WEIGHTS_WINOGRAD &&
        (desc->stride_h | desc->stride_w | desc->dilation_h | desc->dilation_w) != 1)
        return fail(
            KTUNE_INVALID,
            "conv2d: Winograd's filters allow no stride or dilation; prepare these without it");
    return KTUNE_OK;
}

static ktune_status describe(const ktune_conv2d_desc *theirs, const ktune_tensor *x,
                             const ktune_tensor *w, const ktune_tensor *y, convolution *understood,
                             request *out_request)
{
    TRY(understand(theirs, x, w, understood));
    TRY(check_layouts(understood, x, w, y));
    const ktune_conv2d_desc *desc = &understood->desc;
    TRY(check_prepared(desc, w));
    const int64_t sizes[] = {[CONV2D_SIZE_N] = x->sizes[0],
                             [CONV2D_SIZE_C] = x->sizes[1],
                             [CONV2D_SIZE_H] = x->sizes[HEIGHT],
                             [CONV2D_SIZE_W] = x->sizes[WIDTH],
                             [CONV2D_SIZE_K] = w->sizes[0],
                             [CONV2D_SIZE_R] = w->sizes[HEIGHT],
                             [CONV2D_SIZE_S] = w->sizes[WIDTH],
                             [CONV2D_SIZE_PAD_H] = desc->pad_top,
                             [CONV2D_SIZE_PAD_W] = desc->pad_left,
                             [CONV2D_SIZE_STRIDE_H] = desc->stride_h,
                             [CONV2D_SIZE_STRIDE_W] = desc->stride_w,
                             [CONV2D_SIZE_DILATION_H] = desc->dilation_h,
                             [CONV2D_SIZE_DILATION_W] = desc->dilation_w,
                             [CONV2D_SIZE_GROUPS] = desc->groups,
                             [CONV2D_SIZE_PAD_BOTTOM] = spell_size(desc->pad_bottom),
                             [CONV2D_SIZE_PAD_RIGHT] = spell_size(desc->pad_right),
                             [CONV2D_SIZE_CHANNELS_LAST] = understood->channels_last,
                             [CONV2D_SIZE_FILTERS_LAST] = understood->filters_last,
                             EPILOGUE_SIZES(CONV2D, desc)};
    const char *const kernels[] = {gives_f32(desc->dtype, desc->f32_result) ? "conv2d_to_f32"
                                                                            : "conv2d",
                                   "conv2d_prepared", "conv2d_winograd"};
    if ((size_t)desc->w_layout >= COUNT_OF(kernels))
        return fail(KTUNE_INVALID, "conv2d: w_layout is %d, which is no layout", desc->w_layout);
    request_init(out_request, kernels[desc->w_layout], desc->dtype, sizes, COUNT_OF(sizes));
    return KTUNE_OK;
}

ktune_status ktune_conv2d_shape(const ktune_conv2d_desc *desc, const ktune_tensor *x,
                                const ktune_tensor *w, int64_t out_sizes[4])
{
    REQUIRE(desc);
    REQUIRE(x);
    REQUIRE(w);
    REQUIRE(out_sizes);
    convolution understood;
    TRY(understand(desc, x, w, &understood));
    memcpy(out_sizes, understood.y_sizes, sizeof understood.y_sizes);
    return KTUNE_OK;
}

ktune_status ktune_conv2d(ktune_queue *queue, const ktune_conv2d_desc *desc, const ktune_tensor *x,
                          const ktune_tensor *w, const ktune_tensor *y)
{
    REQUIRE(queue);
    REQUIRE(desc);
    REQUIRE(x);
    REQUIRE(w);
    REQUIRE(y);
    convolution understood;
    request request;
    TRY(describe(desc, x, w, y, &understood, &request));
    const ktune_buffer buffers[] = {x->buffer, w->buffer, y->buffer, understood.desc.bias,
                                    understood.desc.residual};
    return request_dispatch(queue, &request, buffers, COUNT_OF(buffers));
}

ktune_status ktune_plan_conv2d(ktune_device *device, const ktune_conv2d_desc *desc,
                               const ktune_tensor *x, const ktune_tensor *w, const ktune_tensor *y,
                               ktune_plan **out_plan)
{
    REQUIRE(device);
    REQUIRE(desc);
    REQUIRE(x);
    REQUIRE(w);
    REQUIRE(y);
    REQUIRE(out_plan);
    *out_plan = NULL;
    convolution understood;
    request request;
    TRY(describe(desc, x, w, y, &understood, &request));
    return request_plan(device, &request, understood.desc.alignment, out_plan);
}
