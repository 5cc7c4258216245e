/* Plans: a config that is selected and compiled for one request. */
#include <inttypes.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"
#include "runtime/objects.h"

static ktune_status find_kernel(const ktune_device *device, const char *name, ktune_dtype dtype,
                                bool with_users, const catalog_kernel **out_kernel)
{
    if ((unsigned)dtype >= DTYPE_END)
        return fail(KTUNE_INVALID, "%s: %d is not a ktune_dtype", name, (int)dtype);
    *out_kernel = catalog_find(&device->catalog, name, dtype, with_users);
    if (*out_kernel && (*out_kernel)->usable)
        return KTUNE_OK;
    if (!catalog_find(&device->catalog, name, 0, with_users))
        return fail(KTUNE_UNSUPPORTED, "there is no kernel '%s', built in or in the table", name);
    return fail(KTUNE_UNSUPPORTED, "the %s backend has no %s%s%s", device->context->target.backend,
                name, dtype ? " in " : "", dtype ? dtypes[dtype].name : "");
}

ktune_status device_find_kernel(const ktune_device *device, const char *name, ktune_dtype dtype,
                                const catalog_kernel **out_kernel)
{
    return find_kernel(device, name, dtype, true, out_kernel);
}

void request_set_shape(request *request, const kernel *kernel, const shape *shape)
{
    request->kernel = kernel->name;
    request->by_name = true;
    request->dtype = kernel->dtype;
    request->size_count = kernel->size_count;
    for (size_t i = 0; i < kernel->size_count; i++) {
        int64_t size = shape->sizes[i];
        request->sizes[i] = size == NOT_SET                          ? 0
                            : size == 0 && kernel->sizes[i].fallback ? KTUNE_BROADCAST
                                                                     : size;
    }
}

ktune_status request_shape(const request *request, const kernel *kernel, shape *out_shape)
{
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *spec = &kernel->sizes[i];
        int64_t size = i < request->size_count ? request->sizes[i] : 0;
        if (size < 0 && !(size == KTUNE_BROADCAST && spec->fallback))
            return fail(KTUNE_INVALID, "%s: %s is %" PRId64 "; it must be 0 or more", kernel->name,
                        spec->name, size);
        if (spec->words && size > flag_limit(spec))
            return fail(KTUNE_INVALID, "%s: %s is %" PRId64 "; it must be at most %" PRId64,
                        kernel->name, spec->name, size, flag_limit(spec));
        out_shape->sizes[i] = size < 0 ? 0 : size == 0 && spec->fallback ? NOT_SET : size;
    }
    return shape_complete(kernel, out_shape);
}

static ktune_status load(void *state, candidate *candidate)
{
    ktune_plan *plan = state;
    return plan->request.look_up_only
               ? call_evaluate(candidate, &plan->call)
               : call_prepare(candidate, &plan->device->programs, &plan->call);
}

static question question_of(const ktune_plan *plan)
{
    return (question){plan->kernel, &plan->device->context->target,
                      &plan->shape, plan->request.alignments,
                      load,         (void *)plan};
}

static void note_buffers(ktune_plan *plan)
{
    for (size_t i = 0; i < plan->kernel->kernel->arg_count; i++) {
        const arg_spec *arg = plan->call.variant->args[i];
        if (!arg_is_buffer(arg))
            continue;
        size_t b = plan->buffer_count++;
        if (plan->call.args[i].bytes > 0) {
            plan->demands[b] =
                (uint8_t)max_u64(plan->request.alignments[b], dtypes[plan->call.types[i]].size);
            plan->has_work |= arg->declared.writable;
        }
    }
}

static ktune_status select_and_compile(ktune_plan *plan)
{
    const request *request = &plan->request;
    if (!request->dtype)
        return fail(KTUNE_INVALID, "%s: 0 is not a ktune_dtype", request->kernel);
    TRY(find_kernel(plan->device, request->kernel, request->dtype, request->by_name,
                    &plan->kernel));
    TRY(request_shape(request, plan->kernel->kernel, &plan->shape));
    question question = question_of(plan);
    TRY(selection_choose(&question, &plan->choice));
    note_buffers(plan);
    char text[MAX_PAIRS_TEXT];
    config_format(plan->call.variant, &plan->choice.entrant.config, text);
    plan->config = strdup(text);
    return plan->config ? KTUNE_OK : out_of_memory();
}

ktune_status plan_create(ktune_device *device, const request *request, ktune_plan **out_plan)
{
    ktune_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return out_of_memory();
    plan->device = device;
    plan->request = *request;
    ktune_status status = select_and_compile(plan);
    if (status == KTUNE_OK)
        *out_plan = plan;
    else
        ktune_plan_destroy(plan);
    return status;
}

ktune_status request_align(request *request, size_t alignment)
{
    if (alignment & (alignment - 1))
        return fail(KTUNE_INVALID, "%s: alignment is %zu; it must be a power of two",
                    request->kernel, alignment);
    memset(request->alignments,
           (int)min_u64(alignment ? alignment : FULL_ALIGNMENT, FULL_ALIGNMENT),
           sizeof request->alignments);
    return KTUNE_OK;
}

ktune_status request_plan(ktune_device *device, request *request, size_t alignment,
                          ktune_plan **out_plan)
{
    TRY(request_align(request, alignment));
    TRY(plan_create(device, request, out_plan));
    ktune_status status = request->adjust ? request->adjust(request->desc, *out_plan) : KTUNE_OK;
    if (status != KTUNE_OK) {
        ktune_plan_destroy(*out_plan);
        *out_plan = NULL;
    }
    return status;
}

void ktune_plan_destroy(ktune_plan *plan)
{
    if (plan && plan->sequence)
        plan->sequence->destroy(plan->sequence);
    if (plan)
        free(plan->config);
    free(plan);
}

static void free_sequence(sequence *sequence)
{
    free(sequence);
}

ktune_status plan_keep_sequence(ktune_plan **plan, const sequence *sequence, size_t bytes)
{
    struct sequence *kept = malloc(bytes);
    if (!kept) {
        ktune_plan_destroy(*plan);
        *plan = NULL;
        return out_of_memory();
    }
    memcpy(kept, sequence, bytes);
    kept->destroy = free_sequence;
    (*plan)->sequence = kept;
    return KTUNE_OK;
}

size_t ktune_plan_workspace_size(const ktune_plan *plan)
{
    if (!plan)
        return 0;
    return (plan->sequence ? plan->sequence->workspace_bytes : 0) + plan->call.workspace_bytes;
}

ktune_status ktune_plan_describe(const ktune_plan *plan, ktune_plan_info *out_info)
{
    REQUIRE(plan);
    REQUIRE(out_info);
    const choice *choice = &plan->choice;
    ktune_plan_info info = {sizeof info,
                            plan->call.variant->name,
                            plan->config,
                            choice->tier,
                            choice->tuned_on ? choice->tuned_on->model : NULL,
                            choice->us};
    return write_sized("ktune_plan_info", out_info, &info, sizeof info);
}

ktune_status ktune_plan_explain(const ktune_plan *plan, char *out_text, size_t capacity)
{
    REQUIRE(plan);
    REQUIRE(out_text);
    text text;
    blob whole;
    question question = question_of(plan);
    TRY(text_begin(&text));
    selection_explain(&question, &plan->choice, text.stream);
    TRY(text_end(&text, &whole));
    snprintf(out_text, capacity, "%s", whole.data);
    blob_free(&whole);
    return KTUNE_OK;
}
