/* The public calls that take any kernel by its name. */
#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "runtime/objects.h"

typedef struct named_call {
    ktune_kernel_desc desc;
    size_t buffer_count;
    request request;
} named_call;

static ktune_status set_scalar(const kernel *kernel, const ktune_scalar *scalar, call *call,
                               uint64_t *set)
{
    REQUIRE(scalar->name);
    REQUIRE(scalar->value);
    for (size_t i = 0; i < kernel->arg_count; i++) {
        const arg_spec *arg = call->variant->args[i];
        if (arg->declared.kind != ARG_SCALAR || strcmp(arg->declared.name, scalar->name) != 0)
            continue;
        if (arg->values[0]->op == EXPR_SLOT)
            return fail(KTUNE_INVALID, "%s: '%s' follows from the sizes and the config",
                        kernel->name, scalar->name);
        memcpy(call->args[i].scalar, scalar->value,
               arg->declared.lanes * dtypes[arg->declared.type].size);
        *set |= UINT64_C(1) << i;
        return KTUNE_OK;
    }
    return fail(KTUNE_INVALID, "%s has no scalar '%s'", kernel->name, scalar->name);
}

/* A queue's plan may still hold what an earlier call gave. */
static ktune_status set_scalars(const void *opaque, ktune_plan *plan)
{
    const ktune_kernel_desc *desc = opaque;
    const kernel *kernel = plan->kernel->kernel;
    uint64_t earlier = plan->given_scalars, given = 0;
    plan->given_scalars = UINT64_MAX;
    for (size_t i = 0; i < desc->scalar_count; i++)
        TRY(set_scalar(kernel, &desc->scalars[i], &plan->call, &given));
    for (size_t i = 0; (earlier & ~given) && i < kernel->arg_count; i++) {
        candidate candidate;
        if (!((earlier & ~given) >> i & 1))
            continue;
        TRY(candidate_enter(&candidate, kernel, &plan->device->context->target, &plan->shape,
                            &plan->choice.entrant, plan->request.alignments));
        TRY(candidate_arg(&candidate, plan->call.variant->args[i], &plan->call.args[i]));
    }
    plan->given_scalars = given;
    return KTUNE_OK;
}

static ktune_status describe(const ktune_device *device, const ktune_kernel_desc *theirs,
                             named_call *out_call)
{
    ktune_kernel_desc *desc = &out_call->desc;
    const catalog_kernel *found;
    TRY(READ_DESC(ktune_kernel_desc, look_up_only, theirs, desc));
    REQUIRE(desc->name);
    REQUIRE(desc->sizes || !desc->size_count);
    REQUIRE(desc->scalars || !desc->scalar_count);
    TRY(device_find_kernel(device, desc->name, desc->dtype, &found));
    const kernel *kernel = found->kernel;
    shape shape = shape_unset();
    for (size_t i = 0; i < desc->size_count; i++) {
        const ktune_size *size = &desc->sizes[i];
        REQUIRE(size->name);
        TRY(shape_set(kernel, &shape, size->name, strlen(size->name), size->value));
    }
    for (size_t i = 0; i < kernel->size_count; i++)
        if (shape.sizes[i] == NOT_SET && !kernel->sizes[i].fallback)
            return shape_complete(kernel, &shape);
    out_call->buffer_count = 0;
    for (size_t i = 0; i < kernel->arg_count; i++)
        out_call->buffer_count += arg_is_buffer(kernel->variants->args[i]);
    int residual = kernel->path ? NOT_SET : size_named(kernel, "residual", strlen("residual"));
    out_call->buffer_count -=
        residual != NOT_SET && shape.sizes[residual] <= 0; /* it is the last */
    out_call->request = (request){.adjust = set_scalars, .desc = desc};
    request_set_shape(&out_call->request, kernel, &shape);
    return KTUNE_OK;
}

ktune_status ktune_plan_kernel(ktune_device *device, const ktune_kernel_desc *desc,
                               ktune_plan **out_plan)
{
    REQUIRE(device);
    REQUIRE(desc);
    REQUIRE(out_plan);
    named_call call;
    *out_plan = NULL;
    TRY(describe(device, desc, &call));
    call.request.look_up_only = call.desc.look_up_only;
    return request_plan(device, &call.request, call.desc.alignment, out_plan);
}

ktune_status ktune_run(ktune_queue *queue, const ktune_kernel_desc *desc,
                       const ktune_buffer *buffers)
{
    REQUIRE(queue);
    REQUIRE(desc);
    REQUIRE(buffers);
    named_call call;
    TRY(describe(queue->device, desc, &call));
    return request_dispatch(queue, &call.request, buffers, call.buffer_count);
}

_Static_assert(MAX_ARGS == KTUNE_MAX_ARGS, "a caller has room for every argument");

static ktune_status list_args(ktune_queue *queue, const request *request, ktune_arg_info *out_args,
                              size_t *out_count)
{
    ktune_plan *plan;
    TRY(queue_find_plan(queue, request, &plan));
    *out_count = 0;
    for (size_t i = 0; i < plan->kernel->kernel->arg_count; i++) {
        const arg_spec *arg = plan->call.variant->args[i];
        bool is_buffer = arg_is_buffer(arg);
        ktune_dtype type = plan->call.types[i];
        if (arg->declared.kind != ARG_LOCAL)
            out_args[(*out_count)++] = (ktune_arg_info){
                arg->declared.name, type, is_buffer, arg->declared.writable,
                is_buffer ? plan->call.args[i].bytes : arg->declared.lanes * dtypes[type].size};
    }
    return KTUNE_OK;
}

ktune_status ktune_describe_args(ktune_queue *queue, const ktune_kernel_desc *desc,
                                 ktune_arg_info out_args[KTUNE_MAX_ARGS], size_t *out_count)
{
    REQUIRE(queue);
    REQUIRE(desc);
    REQUIRE(out_args);
    REQUIRE(out_count);
    named_call call;
    TRY(describe(queue->device, desc, &call));
    call.request.look_up_only = true;
    TRY(request_align(&call.request, 0));
    return LOCKED(queue, list_args(queue, &call.request, out_args, out_count));
}

typedef struct named_host_call {
    const ktune_kernel_desc *desc;
    named_call call;
} named_host_call;

static ktune_status describe_for_host(void *state, const ktune_device *device,
                                      request **out_request, size_t *out_count)
{
    named_host_call *host = state;
    TRY(describe(device, host->desc, &host->call));
    *out_request = &host->call.request;
    *out_count = host->call.buffer_count;
    return KTUNE_OK;
}

ktune_status ktune_run_on_host(ktune_queue *const *queues, size_t queue_count,
                               const ktune_kernel_desc *desc, void *const *pointers,
                               size_t *out_chosen)
{
    REQUIRE(desc);
    REQUIRE(pointers);
    host_work work = {describe_for_host, &(named_host_call){desc}, pointers};
    return host_dispatch(queues, queue_count, &work, out_chosen);
}
