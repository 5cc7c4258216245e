#include "runtime/calls/single.h"

void single_init(single_call *call, const char *kernel, ktune_dtype dtype, size_t alignment,
                 const int64_t *sizes, size_t size_count,
                 const ktune_tensor *const tensors[MOST_TENSORS])
{
    request_init(&call->request, kernel, dtype, sizes, size_count);
    call->alignment = alignment;
    for (size_t i = 0; i < MOST_TENSORS; i++)
        call->buffers[i] = tensors[i] ? tensors[i]->buffer : (ktune_buffer){0};
}

static ktune_status set_scalar(const void *data, ktune_plan *plan)
{
    const single_call *call = data;
    plan->call.args[call->scalar_arg].f32 = call->scalar;
    return KTUNE_OK;
}

void single_set_scalar(single_call *call, size_t arg, double value)
{
    call->scalar_arg = arg;
    call->scalar = (float)value;
    call->request.adjust = set_scalar;
    call->request.desc = call;
}
