#include "runtime/calls/images.h"

#include <inttypes.h>

#include "backends/support/status.h"
#include "backends/support/text.h"
#include "runtime/calls/tensor.h"

ktune_status check_images(const char *operation, const char *name, const ktune_tensor *tensor)
{
    TRY(tensor_check_sizes(operation, name, tensor));
    return tensor->rank == RANK ? KTUNE_OK
                                : fail(KTUNE_INVALID, "%s: %s is %s; it must have 4 axes",
                                       operation, name, SHAPE(tensor));
}

ktune_status find_layouts(const char *operation, const char *name, const ktune_tensor *tensor,
                          unsigned *out_layouts)
{
    const int64_t *sizes = tensor->sizes, plane = sizes[HEIGHT] * sizes[WIDTH];
    const int64_t last[] = {plane * sizes[1], 1, sizes[WIDTH] * sizes[1], sizes[1]};
    const ktune_tensor dense[] = {{.rank = RANK, .sizes = sizes},
                                  {.rank = RANK, .sizes = sizes, .strides = last}};
    *out_layouts = ROW_MAJOR | CHANNELS_LAST;
    for (size_t layout = 0; layout < COUNT_OF(dense) && tensor_count(tensor) > 0; layout++)
        for (size_t place = 0; place < RANK; place++)
            if (stride_at(tensor, place) != stride_at(&dense[layout], place))
                *out_layouts &= ~(1U << layout);
    if (*out_layouts)
        return KTUNE_OK;
    return fail(KTUNE_UNSUPPORTED,
                "%s: %s is %s with strides %s; it must be row-major or channels-last, with no gaps",
                operation, name, SHAPE(tensor), format_list(tensor->strides, RANK).text);
}

ktune_status settle(const char *operation, const char *name, int64_t *field, int64_t fallback)
{
    if (*field < 0 || *field > INT32_MAX)
        return fail(KTUNE_INVALID, "%s: %s is %" PRId64 "; it must be from 0 to %d", operation,
                    name, *field, INT32_MAX);
    *field = *field ? *field : fallback;
    return KTUNE_OK;
}
