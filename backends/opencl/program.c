#include "backends/opencl/program.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dialect.h"
#include "backends/dtype.h"
#include "backends/opencl/image.h"
#include "backends/opencl/signature.h"
#include "backends/signature.h"
#include "backends/support/numbers.h"

typedef struct opencl_program {
    cl_program handle;
    cl_kernel kernel;
    pthread_mutex_t mutex; /* a kernel's arguments are state that its launches share */
    bool portable;
    size_t offset_bytes; /* of the offset that follows a portable kernel's buffer */
    size_t max_threads;
    cl_ulong static_shared;
    size_t arg_count;
    program_arg args[MAX_ARGS];
    cl_sampler samplers[SAMPLER_SETTINGS]; /* kept, since PoCL's queued launches hold none */
} opencl_program;

/* A portable kernel takes each buffer's offset after the buffer, so that any offset works. */
static void print_opening(FILE *stream, const program_source *source)
{
    fputs("__kernel __attribute__((reqd_work_group_size(WORKGROUP_X, WORKGROUP_Y, WORKGROUP_Z)))\n"
          "void " PORTABLE_ENTRY "(",
          stream);
    for (size_t i = 0; i < source->arg_count; i++) {
        const program_arg *arg = &source->args[i];
        bool buffer = arg->kind == ARG_BUFFER;
        fprintf(stream, "%s%s%s", i ? ", " : "", buffer ? "__global " : "",
                arg->writable ? "" : "const ");
        dialect_print_type(stream, arg->type, arg->lanes);
        fprintf(stream, " %s%s", buffer ? "*restrict " : "", arg->name);
        if (buffer && !source->stands_alone)
            fprintf(stream, ", kt_offset kt_offset_%s", arg->name);
    }
    fputs(")\n{\nKT_SCRATCH(__local)\n", stream);
    for (size_t i = 0; i < source->array_count; i++) {
        const program_array *array = &source->arrays[i];
        fprintf(stream, "typedef %s kt_lane_%s;\n__local ", dtypes[array->type].name, array->name);
        dialect_print_type(stream, array->type, array->lanes);
        fprintf(stream, " %s[", array->name);
        dialect_print_length(stream, source, array);
        fputs("];\n", stream);
    }
    for (size_t i = 0; !source->stands_alone && i < source->arg_count; i++)
        if (source->args[i].kind == ARG_BUFFER)
            fprintf(stream, "%s += kt_offset_%s;\n", source->args[i].name, source->args[i].name);
}

extern const char backends_opencl_prelude_cl[];
static const dialect opencl_dialect = {backends_opencl_prelude_cl, print_opening};

void opencl_describe_compiler(target *target)
{
    dialect_describe_compiler(&opencl_dialect, "the driver's", target);
}

static ktune_status build(const opencl_context *context, const program_source *source,
                          cl_program program)
{
    char options[MAX_MESSAGE];
    /* PoCL prints a count of warnings, and the dialect's constants cause harmless ones. */
    SET_TEXT(options, "%s", source->language == LANGUAGE_OPENCL ? "-cl-kernel-arg-info " : "-w ");
    for (size_t i = 0; i < source->option_count; i++)
        text_append(options, sizeof options, "%s ", source->options[i]);
    cl_int result = opencl.clBuildProgram(program, 1, &context->device, options, NULL, NULL);
    if (result == CL_SUCCESS)
        return KTUNE_OK;

    size_t size = 0;
    blob log;
    opencl.clGetProgramBuildInfo(program, context->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    if (size <= 1)
        return opencl_status(result, "clBuildProgram");
    TRY(blob_allocate(size, &log));
    opencl.clGetProgramBuildInfo(program, context->device, CL_PROGRAM_BUILD_LOG, size, log.data,
                                 NULL);
    ktune_status status = compile_failure(&context->base.target, log.data);
    blob_free(&log);
    return status;
}

/* A program has a binary for each of its context's devices. A driver may give an empty one. */
static ktune_status take_binary(cl_program program, cl_device_id device, blob *out_binary)
{
    enum { MOST_DEVICES = 256 };
    cl_device_id devices[MOST_DEVICES];
    size_t sizes[MOST_DEVICES] = {0}, listed, own = 0;
    char *binaries[MOST_DEVICES] = {0};
    TRY(OPENCL(clGetProgramInfo, program, CL_PROGRAM_DEVICES, sizeof devices, devices, &listed));
    size_t count = listed / sizeof(cl_device_id), others = 0;
    TRY(OPENCL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
               NULL));
    for (size_t i = 0; i < count; i++) {
        own = devices[i] == device ? i : own;
        others = max_u64(others, sizes[i]);
    }
    /* Not every driver skips a device whose place is NULL, so the others share one to be dropped.
     */
    TRY(blob_allocate(sizes[own] + others, out_binary));
    out_binary->size = sizes[own];
    for (size_t i = 0; i < count; i++)
        binaries[i] = out_binary->data + (i == own ? 0 : sizes[own]);
    return OPENCL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                  binaries, NULL);
}

ktune_status opencl_expand(const context *context, const program_source *source, blob *out_text)
{
    return dialect_expand(&opencl_dialect, &context->target, source, out_text);
}

static ktune_status create_from_source(const opencl_context *context, const program_source *source,
                                       cl_program *out_program)
{
    blob code;
    cl_int result;
    TRY(opencl_expand(&context->base, source, &code));
    *out_program = opencl.clCreateProgramWithSource(context->handle, 1, (const char **)&code.data,
                                                    &code.size, &result);
    blob_free(&code);
    return opencl_status(result, "clCreateProgramWithSource");
}

static ktune_status create_from_binary(const opencl_context *context, blob binary,
                                       cl_program *out_program)
{
    cl_int result;
    *out_program =
        opencl.clCreateProgramWithBinary(context->handle, 1, &context->device, &binary.size,
                                         (const unsigned char **)&binary.data, NULL, &result);
    return opencl_status(result, "clCreateProgramWithBinary");
}

ktune_status opencl_compile(context *base, const program_source *source, blob *out_binary)
{
    const opencl_context *context = (opencl_context *)base;
    cl_program built;
    TRY(create_from_source(context, source, &built));
    *out_binary = (blob){0};
    ktune_status status = build(context, source, built);
    if (status == KTUNE_OK && source->language == LANGUAGE_OPENCL)
        status = opencl_check_signature(built, source);
    if (status == KTUNE_OK)
        status = take_binary(built, context->device, out_binary);
    opencl.clReleaseProgram(built);

    /* A binary may be only half compiled, as PTX is. Loading it once fills the driver's cache. */
    program *loaded = NULL;
    if (status == KTUNE_OK)
        status = opencl_load(base, source, *out_binary, &loaded);
    if (loaded)
        opencl_unload(base, loaded);
    if (status != KTUNE_OK)
        blob_free(out_binary);
    return status;
}

static ktune_status load_kernel(const opencl_context *context, const program_source *source,
                                blob binary, opencl_program *program)
{
    cl_int result;
    TRY(binary.size ? create_from_binary(context, binary, &program->handle)
                    : create_from_source(context, source, &program->handle));
    TRY(build(context, source, program->handle));
    const char *entry = program->portable ? PORTABLE_ENTRY : source->entry;
    program->kernel = opencl.clCreateKernel(program->handle, entry, &result);
    if (result == CL_INVALID_KERNEL_NAME)
        return fail(KTUNE_COMPILE_FAILED, "%s has no kernel '%s'", source->file, entry);
    TRY(opencl_status(result, "clCreateKernel"));

    cl_uint count;
    TRY(OPENCL(clGetKernelInfo, program->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    if (!program->portable && count != count_parameters(source))
        return fail(KTUNE_INVALID, "'%s' has %u parameters, and is given %zu arguments", entry,
                    count, count_parameters(source));
    TRY(OPENCL(clGetKernelWorkGroupInfo, program->kernel, context->device,
               CL_KERNEL_WORK_GROUP_SIZE, sizeof(size_t), &program->max_threads, NULL));
    return OPENCL(clGetKernelWorkGroupInfo, program->kernel, context->device,
                  CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong), &program->static_shared, NULL);
}

ktune_status opencl_load(context *context, const program_source *source, blob binary,
                         program **out_program)
{
    opencl_program *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return out_of_memory();
    pthread_mutex_init(&loaded->mutex, NULL);
    loaded->portable = source->language == LANGUAGE_PORTABLE;
    loaded->offset_bytes = target_has(&context->target, FEATURE_I64) ? 8 : 4;
    loaded->arg_count = source->arg_count;
    memcpy(loaded->args, source->args, source->arg_count * sizeof *source->args);
    ktune_status status = load_kernel((opencl_context *)context, source, binary, loaded);
    if (status == KTUNE_OK)
        *out_program = (program *)loaded;
    else
        opencl_unload(context, (program *)loaded);
    return status;
}

void opencl_unload(context *context, program *base)
{
    (void)context;
    opencl_program *program = (opencl_program *)base;
    for (size_t i = 0; i < SAMPLER_SETTINGS; i++)
        if (program->samplers[i])
            opencl.clReleaseSampler(program->samplers[i]);
    if (program->kernel)
        opencl.clReleaseKernel(program->kernel);
    if (program->handle)
        opencl.clReleaseProgram(program->handle);
    pthread_mutex_destroy(&program->mutex);
    free(program);
}

/* A native kernel knows nothing of offsets, and so gets a window on the buffer. */
static ktune_status set_buffer(const opencl_program *program, cl_uint *index, ktune_dtype type,
                               const launch_arg *arg, cl_mem *out_window)
{
    cl_mem memory = arg->buffer.handle;
    if (!program->portable && arg->buffer.offset > 0) {
        cl_int result;
        cl_buffer_region region = {arg->buffer.offset, max_u64(arg->bytes + arg->guard_bytes, 1)};
        memory =
            opencl.clCreateSubBuffer(memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &result);
        if (result == CL_MISALIGNED_SUB_BUFFER_OFFSET)
            return fail(KTUNE_INVALID,
                        "a kernel in OpenCL C needs an offset that is aligned to the device's "
                        "CL_DEVICE_MEM_BASE_ADDR_ALIGN, and %zu is not",
                        arg->buffer.offset);
        TRY(opencl_status(result, "clCreateSubBuffer"));
        *out_window = memory;
    }
    TRY(OPENCL(clSetKernelArg, program->kernel, (*index)++, sizeof(cl_mem), &memory));
    cl_ulong offset = arg->buffer.offset / dtypes[type].size;
    return program->portable
               ? OPENCL(clSetKernelArg, program->kernel, (*index)++, program->offset_bytes, &offset)
               : KTUNE_OK;
}

static ktune_status set_sampler(const opencl_queue *queue, opencl_program *program, cl_uint index,
                                uint32_t settings)
{
    if (settings >= SAMPLER_SETTINGS)
        return fail(KTUNE_INVALID, "%" PRIu32 " is no sampler's settings", settings);
    if (!program->samplers[settings])
        TRY(opencl_sampler_create(queue, settings, &program->samplers[settings]));
    return OPENCL(clSetKernelArg, program->kernel, index, sizeof(cl_sampler),
                  &program->samplers[settings]);
}

static ktune_status set_image(const opencl_queue *queue, cl_kernel kernel, cl_uint index,
                              const program_arg *declared, const launch_arg *arg, cl_mem *out_image)
{
    TRY(opencl_image_create(queue, declared, arg, out_image));
    return OPENCL(clSetKernelArg, kernel, index, sizeof(cl_mem), out_image);
}

/* `out_made` gets the windows and the images. */
static ktune_status set_args(const opencl_queue *queue, opencl_program *program,
                             const launch_arg *args, cl_mem *out_made)
{
    cl_uint index = 0;
    for (size_t i = 0; i < program->arg_count; i++) {
        const program_arg *arg = &program->args[i];
        size_t lanes = arg->lanes == 3 ? 4 : arg->lanes;
        uint8_t members[MAX_STRUCT_BYTES];
        ktune_status status;
        if (arg->continues)
            continue;
        if (arg->opens)
            status = OPENCL(clSetKernelArg, program->kernel, index++,
                            pack_struct(arg, program->arg_count - i, &args[i], members), members);
        else if (arg->kind == ARG_BUFFER)
            status = set_buffer(program, &index, arg->type, &args[i], &out_made[i]);
        else if (is_image(arg))
            status = set_image(queue, program->kernel, index++, arg, &args[i], &out_made[i]);
        else if (arg->is_sampler)
            status = set_sampler(queue, program, index++, args[i].u32);
        else if (arg->kind == ARG_LOCAL) /* which OpenCL does not allow to be empty */
            status = OPENCL(clSetKernelArg, program->kernel, index++,
                            args[i].bytes ? args[i].bytes : 1, NULL);
        else
            status = OPENCL(clSetKernelArg, program->kernel, index++,
                            lanes * dtypes[arg->type].size, args[i].scalar);
        if (status != KTUNE_OK)
            return fail(status, "argument '%s': %s", arg->name, ktune_last_error());
    }
    return KTUNE_OK;
}

static ktune_status enqueue(opencl_queue *queue, const opencl_program *program,
                            const launch_grid *grid)
{
    size_t local[3], global[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = grid->workgroup[axis];
        global[axis] = local[axis] * grid->groups[axis];
    }
    cl_int result = opencl.clEnqueueNDRangeKernel(queue->handle, program->kernel, 3, NULL, global,
                                                  local, 0, NULL, opencl_next_event(queue));
    if (result == CL_OUT_OF_RESOURCES || result == CL_INVALID_WORK_GROUP_SIZE)
        TRY(check_kernel_workgroup(grid->workgroup, program->max_threads));
    return opencl_status(result, "clEnqueueNDRangeKernel");
}

/* NVIDIA's driver understates a kernel's limit, so there it only explains a refused launch. */
ktune_status opencl_check_grid(context *context, program *base, const launch_grid *grid)
{
    const opencl_program *program = (opencl_program *)base;
    if (target_has(&context->target, FEATURE_PTX))
        return KTUNE_OK;
    TRY(check_kernel_workgroup(grid->workgroup, program->max_threads));
    return target_check(&context->target, LIMIT_SHARED_MEMORY, program->static_shared);
}

ktune_status opencl_launch(queue *queue, program *base, const launch_grid *grid,
                           const launch_arg *args)
{
    opencl_program *program = (opencl_program *)base;
    /* A portable kernel's arrays were checked before it was compiled. */
    uint64_t shared = program->portable ? 0 : program->static_shared;
    for (size_t i = 0; i < program->arg_count; i++)
        shared += program->args[i].kind == ARG_LOCAL ? args[i].bytes : 0;
    TRY(target_check(&queue->context->target, LIMIT_SHARED_MEMORY, shared));

    cl_mem made[MAX_ARGS] = {0};
    pthread_mutex_lock(&program->mutex);
    ktune_status status = set_args((opencl_queue *)queue, program, args, made);
    if (status == KTUNE_OK)
        status = enqueue((opencl_queue *)queue, program, grid);
    pthread_mutex_unlock(&program->mutex);
    for (size_t i = 0; i < program->arg_count; i++) {
        if (status == KTUNE_OK && is_image(&program->args[i]) && program->args[i].writable)
            status = opencl_image_copy_back((opencl_queue *)queue, made[i], &args[i]);
        if (made[i])
            opencl.clReleaseMemObject(made[i]);
    }
    return status;
}
