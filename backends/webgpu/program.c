#include "backends/webgpu/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "backends/webgpu/compile.h"
#include "backends/webgpu/queue.h"
#include "backends/webgpu/wgsl.h"

#define ASKS_FOR_MORE "--adapter-limits"

enum { MAX_GROUPS = 4, SOURCE_SPIRV = 1, SOURCE_WGSL = 2, COMPUTE_STAGE = 4, QUAD_BYTES = 16 };
enum { DEFAULT_THREADS = 256, DEFAULT_THREADS_Z = 64, DEFAULT_STORAGE_BUFFERS = 8 };
enum { BLOCK_BYTES = 2 * BINDING_ALIGNMENT }; /* for the scalars of one binding */

typedef struct webgpu_program {
    void *pipeline, *layouts[MAX_GROUPS];
    size_t group_count, arg_count, resource_count;
    bool is_portable;
    wgsl_resource resources[MAX_ARGS + 1];
    int buffers[MAX_ARGS + 1]; /* the argument of each resource, or NOT_SET for one of scalars */
    program_arg args[MAX_ARGS];
} webgpu_program;

static bool is_at(const program_arg *arg, const wgsl_resource *resource)
{
    return arg->set == (int32_t)resource->group && arg->binding == (int32_t)resource->binding;
}

/* All are writable, since one dispatch can't have a buffer both so and read-only. */
static void list_portable(const program_source *source, webgpu_program *program)
{
    for (uint32_t binding = 0, last = webgpu_scalars_binding(source); binding <= last; binding++)
        program->resources[program->resource_count++] =
            (wgsl_resource){0, binding, binding < last ? BINDS_STORAGE : BINDS_UNIFORM};
}

static ktune_status match_args(webgpu_program *program)
{
    for (size_t i = 0; i < program->arg_count && !program->is_portable; i++) {
        const program_arg *arg = &program->args[i];
        size_t r = 0;
        while (r < program->resource_count && !is_at(arg, &program->resources[r]))
            r++;
        if (arg->kind == ARG_SCALAR &&
            (r == program->resource_count || program->resources[r].type != BINDS_UNIFORM))
            return fail(KTUNE_INVALID,
                        "WebGPU has no push constants; give '%s' the binding of a uniform block",
                        arg->name);
    }
    for (size_t r = 0; r < program->resource_count; r++) {
        const wgsl_resource *resource = &program->resources[r];
        size_t i = 0;
        while (i < program->arg_count && !is_at(&program->args[i], resource))
            i++;
        if (i == program->arg_count && !program->is_portable)
            return fail(KTUNE_INVALID, "no argument is bound to the shader's group %u binding %u",
                        resource->group, resource->binding);
        if (resource->group >= MAX_GROUPS)
            return fail(KTUNE_OVER_LIMIT, "needs group %u; the limit is %d groups", resource->group,
                        MAX_GROUPS);
        program->buffers[r] =
            i < program->arg_count && program->args[i].kind == ARG_BUFFER ? (int)i : NOT_SET;
        program->group_count = max_u64(program->group_count, resource->group + 1);
    }
    return KTUNE_OK;
}

/* A user's shader is held to what every WebGPU device has, so that its winner runs in a browser. */
static ktune_status check_limits(const webgpu_context *context, const program_source *source,
                                 const webgpu_program *program)
{
    bool has_more = program->is_portable;
    for (size_t i = 0; !program->is_portable && i < source->option_count; i++) {
        has_more = true;
        if (strcmp(source->options[i], ASKS_FOR_MORE) != 0)
            return fail(KTUNE_COMPILE_FAILED, "unknown WGSL option '%s'; there is " ASKS_FOR_MORE,
                        source->options[i]);
    }
    const uint32_t *sides = source->workgroup;
    if (!has_more && ((uint64_t)sides[0] * sides[1] * sides[2] > DEFAULT_THREADS ||
                      sides[2] > DEFAULT_THREADS_Z))
        return fail(KTUNE_OVER_LIMIT,
                    "needs a workgroup of %u x %u x %u; WebGPU's default limit is %d threads, "
                    "which the option " ASKS_FOR_MORE " lifts",
                    sides[0], sides[1], sides[2], DEFAULT_THREADS);
    uint32_t buffers = 0,
             most = has_more ? context->limits.storage_buffers : DEFAULT_STORAGE_BUFFERS;
    for (size_t r = 0; r < program->resource_count; r++)
        buffers += program->resources[r].type != BINDS_UNIFORM;
    return buffers > most
               ? fail(KTUNE_OVER_LIMIT, "needs %u storage buffers; the limit is %u", buffers, most)
               : KTUNE_OK;
}

static void *create_layout(void *device, webgpu_program *program)
{
    for (size_t group = 0; group < program->group_count; group++) {
        wgpu_slot slots[MAX_ARGS + 1];
        wgpu_layout_desc desc = {.items = slots};
        for (const wgsl_resource *resource = program->resources;
             resource < program->resources + program->resource_count; resource++)
            if (resource->group == group)
                slots[desc.count++] =
                    (wgpu_slot){NULL, resource->binding, COMPUTE_STAGE, .type = resource->type};
        program->layouts[group] = wgpu.DeviceCreateBindGroupLayout(device, &desc);
    }
    return wgpu.DeviceCreatePipelineLayout(
        device, &(wgpu_layout_desc){.count = program->group_count, .items = program->layouts});
}

static ktune_status create_module(webgpu_context *context, const program_source *source,
                                  blob binary, void **out_module)
{
    struct {
        wgpu_link link;
        uint32_t words;
        const void *code;
    } spirv = {{NULL, SOURCE_SPIRV}, (uint32_t)(binary.size / 4), binary.data};
    struct {
        wgpu_link link;
        wgpu_text code;
    } wgsl = {{NULL, SOURCE_WGSL}, {binary.data, binary.size}};
    webgpu_watch(context);
    *out_module = wgpu.DeviceCreateShaderModule(
        context->device,
        &(wgpu_heading){source->language == LANGUAGE_WGSL ? &wgsl.link : &spirv.link,
                        {source->file, strlen(source->file)}});
    return webgpu_verdict(context, KTUNE_COMPILE_FAILED);
}

static ktune_status create_pipeline(webgpu_context *context, const program_source *source,
                                    blob binary, const wgsl_interface *interface,
                                    webgpu_program *program)
{
    const char *entry = program->is_portable ? "main" : source->entry;
    wgpu_pipeline_desc desc = {.entry = {entry, strlen(entry)},
                               .override_count = interface->override_count,
                               .overrides = interface->overrides};
    ktune_status status = create_module(context, source, binary, &desc.module);
    /* wgpu can't follow every flow of control that the optimizer leaves. */
    if (status != KTUNE_OK && program->is_portable) {
        wgpu.ShaderModuleRelease(desc.module);
        TRY(webgpu_translate(&context->base, source, false, &binary));
        status = create_module(context, source, binary, &desc.module);
        blob_free(&binary);
    }
    if (status == KTUNE_OK) {
        webgpu_watch(context);
        desc.layout = create_layout(context->device, program);
        program->pipeline = wgpu.DeviceCreateComputePipeline(context->device, &desc);
        status = webgpu_verdict(context, KTUNE_COMPILE_FAILED);
        wgpu.PipelineLayoutRelease(desc.layout);
    }
    wgpu.ShaderModuleRelease(desc.module);
    return status;
}

static ktune_status build(webgpu_context *context, const program_source *source, blob binary,
                          webgpu_program *program)
{
    wgsl_interface interface = {0};
    program->is_portable = source->language == LANGUAGE_PORTABLE;
    program->arg_count = source->arg_count;
    memcpy(program->args, source->args, source->arg_count * sizeof *source->args);
    if (program->is_portable) {
        list_portable(source, program);
    } else {
        TRY(wgsl_reflect(binary.data, source, &interface));
        program->resource_count = interface.resource_count;
        memcpy(program->resources, interface.resources, sizeof interface.resources);
    }
    TRY(match_args(program));
    TRY(check_limits(context, source, program));
    return create_pipeline(context, source, binary, &interface, program);
}

ktune_status webgpu_load(context *context, const program_source *source, blob binary,
                         program **out_program)
{
    webgpu_program *built = calloc(1, sizeof *built);
    if (!built)
        return out_of_memory();
    ktune_status status = build((webgpu_context *)context, source, binary, built);
    if (status == KTUNE_OK)
        *out_program = (program *)built;
    else
        webgpu_unload(context, (program *)built);
    return status;
}

void webgpu_unload(context *context, program *base)
{
    (void)context;
    webgpu_program *program = (webgpu_program *)base;
    if (program->pipeline)
        wgpu.ComputePipelineRelease(program->pipeline);
    for (size_t group = 0; group < MAX_GROUPS && program->layouts[group]; group++)
        wgpu.BindGroupLayoutRelease(program->layouts[group]);
    free(program);
}

/* ---- Launches ---- */

static size_t skew_of(const webgpu_context *context, const launch_arg *arg)
{
    return arg->bytes ? arg->buffer.offset % max_u64(context->limits.storage_alignment, QUAD_BYTES)
                      : 0;
}

/* In their order, each aligned as WGSL aligns it in a struct. */
static ktune_status write_scalars(const webgpu_context *context, const webgpu_program *program,
                                  const wgsl_resource *resource, const launch_arg *args,
                                  char *block)
{
    size_t end = 0;
    for (size_t i = 0; i < program->arg_count; i++) {
        const program_arg *arg = &program->args[i];
        size_t size = dtypes[arg->type].size,
               start = round_up(end, size * (arg->lanes == 3 ? 4 : max_u64(arg->lanes, 1)));
        if (arg->kind != ARG_SCALAR || !(program->is_portable || is_at(arg, resource)))
            continue;
        end = start + size * arg->lanes;
        if (end > BLOCK_BYTES)
            return fail(KTUNE_OVER_LIMIT, "a uniform block needs over %d bytes", BLOCK_BYTES);
        memcpy(block + start, args[i].scalar, end - start);
    }
    for (size_t i = 0; program->is_portable && i < program->arg_count; i++) {
        if (program->args[i].kind != ARG_BUFFER)
            continue;
        uint32_t elements =
            (uint32_t)(skew_of(context, &args[i]) / dtypes[program->args[i].type].size);
        memcpy(block + end, &elements, sizeof elements);
        end += sizeof elements;
    }
    return KTUNE_OK;
}

/* An access past a binding is clamped, so a user's own has no guard zone: arrayLength must be
 * right. */
static ktune_status bind_buffer(const webgpu_context *context, const webgpu_program *program,
                                size_t index, const launch_arg *arg, wgpu_binding *binding)
{
    const char *name = program->args[index].name;
    size_t skew = skew_of(context, arg), unit = program->is_portable ? QUAD_BYTES : 4;
    binding->buffer = arg->bytes ? arg->buffer.handle : context->nothing;
    binding->offset = arg->bytes ? arg->buffer.offset - skew : 0;
    uint64_t need = round_up(max_u64(skew + arg->bytes, arg->bytes ? 0 : BINDING_ALIGNMENT), unit),
             size = wgpu.BufferGetSize(binding->buffer);
    if (skew && !program->is_portable)
        return fail(KTUNE_INVALID, "'%s' is not aligned as a WebGPU binding must be", name);
    if (need > context->limits.storage_bytes)
        return fail(KTUNE_OVER_LIMIT,
                    "'%s' needs %" PRIu64 " bytes in one binding; the limit is %" PRIu64, name,
                    need, context->limits.storage_bytes);
    if (binding->offset + need > size)
        return fail(KTUNE_INVALID,
                    "'%s' needs %" PRIu64
                    " bytes of its buffer, in whole units of %zu; that has %" PRIu64,
                    name, binding->offset + need, unit, size);
    uint64_t room = min_u64(size - binding->offset, context->limits.storage_bytes);
    binding->size =
        min_u64(need + (program->is_portable ? arg->guard_bytes : 0), room) / unit * unit;
    return KTUNE_OK;
}

static ktune_status find_bindings(webgpu_queue *queue, const webgpu_program *program,
                                  const launch_arg *args, wgpu_binding *out_bindings)
{
    const webgpu_context *context = (webgpu_context *)queue->base.context;
    if (queue->uniform_bytes + program->resource_count * BLOCK_BYTES > QUEUE_UNIFORM_BYTES)
        TRY(webgpu_flush(&queue->base));
    for (size_t r = 0; r < program->resource_count; r++) {
        int index = program->buffers[r];
        out_bindings[r] = (wgpu_binding){NULL, program->resources[r].binding, queue->uniforms,
                                         queue->uniform_bytes, BLOCK_BYTES};
        if (index != NOT_SET) {
            TRY(bind_buffer(context, program, (size_t)index, &args[index], &out_bindings[r]));
            continue;
        }
        TRY(write_scalars(context, program, &program->resources[r], args,
                          queue->scalars + queue->uniform_bytes));
        queue->uniform_bytes += BLOCK_BYTES;
    }
    return KTUNE_OK;
}

ktune_status webgpu_launch(queue *base, program *loaded, const launch_grid *grid,
                           const launch_arg *args)
{
    webgpu_queue *queue = (webgpu_queue *)base;
    webgpu_context *context = (webgpu_context *)base->context;
    const webgpu_program *program = (webgpu_program *)loaded;
    wgpu_binding all[MAX_ARGS + 1], own[MAX_ARGS + 1];
    TRY(find_bindings(queue, program, args, all));
    webgpu_watch(context);
    void *pass = webgpu_pass(queue);
    wgpu.ComputePassEncoderSetPipeline(pass, program->pipeline);
    for (uint32_t index = 0; index < program->group_count; index++) {
        wgpu_group_desc desc = {.layout = program->layouts[index], .bindings = own};
        for (size_t r = 0; r < program->resource_count; r++)
            if (program->resources[r].group == index)
                own[desc.count++] = all[r];
        void *group = wgpu.DeviceCreateBindGroup(context->device, &desc);
        wgpu.ComputePassEncoderSetBindGroup(pass, index, group, 0, NULL);
        wgpu.BindGroupRelease(group);
    }
    wgpu.ComputePassEncoderDispatchWorkgroups(pass, grid->groups[0], grid->groups[1],
                                              grid->groups[2]);
    TRY(webgpu_verdict(context, KTUNE_INVALID));
    /* The caller submits to the same queue, and counts on the order of its calls. */
    return base->is_wrapped ? webgpu_flush(base) : KTUNE_OK;
}
