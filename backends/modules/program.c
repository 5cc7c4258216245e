#include "backends/modules/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/modules/compile.h"
#include "backends/modules/queue.h"
#include "backends/signature.h"

enum { FUNCTION_MAX_THREADS = 0, FUNCTION_STATIC_SHARED = 1, FUNCTION_MAX_DYNAMIC_SHARED = 8 };
/* Reading a box's neighbour ahead gains a thin product up to 2%. */
enum { PROMOTE_TO_L2_BY_128_BYTES = 2, PROMOTE_TO_L2_BY_256_BYTES };
enum { PROGRAMMATIC_STREAM_SERIALIZATION = 6 };

typedef struct encoded_map {
    _Alignas(TENSOR_MAP_BYTES) uint8_t opaque[TENSOR_MAP_BYTES];
} encoded_map;

typedef struct module_program {
    void *module, *function;
    int max_threads, static_shared;
    uint32_t array_bytes;
    bool starts_early; /* while the launch before it is ending, which it awaits by itself */
    size_t arg_count;
    program_arg args[MAX_ARGS];
} module_program;

/* The driver copies as many bytes as the kernel expects, and so would not notice a mismatch. */
static ktune_status check_signature(context *context, const module_program *program)
{
    size_t index = 0, offset, size;
    for (size_t i = 0; i < program->arg_count; i++) {
        const program_arg *arg = &program->args[i];
        if (arg->kind == ARG_SYMBOL || arg->continues)
            continue;
        if (CALL_IN(context, cuFuncGetParamInfo, program->function, index++, &offset, &size))
            return fail(KTUNE_INVALID, "the kernel has no parameter for '%s'", arg->name);
        if (size != parameter_bytes(arg, program->arg_count - i))
            return fail(KTUNE_INVALID, "'%s' has %zu bytes; the kernel's parameter has %zu",
                        arg->name, parameter_bytes(arg, program->arg_count - i), size);
    }
    if (CALL_IN(context, cuFuncGetParamInfo, program->function, index, &offset, &size) == KTUNE_OK)
        return fail(KTUNE_INVALID, "the kernel has more parameters than the %zu given", index);
    return KTUNE_OK;
}

static ktune_status load_function(context *context, blob binary, module_program *program)
{
    const char *mangled = (const char *)memrchr(binary.data, '\0', binary.size) + 1;
    TRY(CALL_IN(context, cuModuleLoadData, &program->module, binary.data));
    TRY(CALL_IN(context, cuModuleGetFunction, &program->function, program->module, mangled));
    void *function = program->function;
    TRY(CALL_IN(context, cuFuncGetAttribute, &program->max_threads, FUNCTION_MAX_THREADS,
                function));
    TRY(CALL_IN(context, cuFuncGetAttribute, &program->static_shared, FUNCTION_STATIC_SHARED,
                function));
    int room = (int)context->target.limits[LIMIT_SHARED_MEMORY] - program->static_shared;
    return driver_of(context)->is_hip
               ? KTUNE_OK
               : CALL_IN(context, cuFuncSetAttribute, function, FUNCTION_MAX_DYNAMIC_SHARED, room);
}

ktune_status module_load(context *context, const program_source *source, blob binary,
                         program **out_program)
{
    module_program *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return out_of_memory();
    loaded->array_bytes = module_array_dynamic_bytes(source);
    loaded->starts_early =
        !source->is_users && target_has(&context->target, FEATURE_SM90) &&
        driver_of(context)->cuLaunchKernelEx &&
        (source->language == LANGUAGE_PORTABLE || strstr(source->text, "await_inputs();"));
    loaded->arg_count = source->arg_count;
    memcpy(loaded->args, source->args, source->arg_count * sizeof *source->args);
    ktune_status status = load_function(context, binary, loaded);
    if (status == KTUNE_OK && source->is_users && driver_of(context)->cuFuncGetParamInfo)
        status = check_signature(context, loaded);
    if (status == KTUNE_OK)
        *out_program = (program *)loaded;
    else
        module_unload(context, (program *)loaded);
    return status;
}

void module_unload(context *context, program *base)
{
    module_program *program = (module_program *)base;
    if (program->module && module_enter(context) == KTUNE_OK) {
        driver_of(context)->cuModuleUnload(program->module);
        module_leave(0, "");
    }
    free(program);
}

ktune_status module_set_symbols(queue *queue, program *base, const launch_arg *args)
{
    const module_program *program = (module_program *)base;
    for (size_t i = 0; i < program->arg_count; i++) {
        if (program->args[i].kind != ARG_SYMBOL && program->args[i].kind != ARG_SYMBOL_AND_BUFFER)
            continue;
        const char *name = program->args[i].name;
        ktune_buffer symbol = {0};
        size_t room;
        if (CALL_IN(queue->context, cuModuleGetGlobal, &symbol.handle, &room, program->module,
                    name))
            return fail(KTUNE_INVALID, "the source has no __constant__ array '%s'", name);
        if (args[i].bytes > room)
            return fail(KTUNE_OVER_LIMIT, "needs %" PRIu64 " bytes in '%s', which has %zu",
                        args[i].bytes, name, room);
        TRY(queue_copy(queue, symbol, args[i].buffer, args[i].bytes));
    }
    return KTUNE_OK;
}

/* The driver refuses such a map. A variant passes one for a buffer that it does not map here. */
static bool map_is_empty(const tensor_map *map)
{
    for (uint32_t axis = 0; axis < map->rank; axis++)
        if (map->dims[axis] == 0)
            return true;
    return false;
}

static ktune_status encode_map(context *context, ktune_dtype type, const launch_arg *arg,
                               encoded_map *out_map)
{
    /* CUtensorMapDataType, which has no signed type under 32 bits. */
    static const int map_types[DTYPE_END] = {
        [KTUNE_I16] = 1, [KTUNE_U16] = 1, [KTUNE_U32] = 2, [KTUNE_I32] = 3, [KTUNE_U64] = 4,
        [KTUNE_I64] = 5, [KTUNE_F16] = 6, [KTUNE_F32] = 7, [KTUNE_F64] = 8, [KTUNE_BF16] = 9};
    static const uint32_t steps[MAX_TENSOR_RANK] = {1, 1, 1, 1, 1};
    if (!driver_of(context)->cuTensorMapEncodeTiled)
        return fail(KTUNE_UNSUPPORTED, "tensor maps need a driver for CUDA 12 or later");
    const tensor_map *map = arg->map;
    if (map_is_empty(map)) {
        *out_map = (encoded_map){0};
        return KTUNE_OK;
    }
    uint64_t strides[MAX_TENSOR_RANK];
    for (int axis = 0; axis < MAX_TENSOR_RANK; axis++)
        strides[axis] = map->strides[axis] * dtypes[type].size;
    int swizzle = map->swizzle_bytes ? __builtin_ctz(map->swizzle_bytes / 16) : 0;
    if (map->has_windows) {
        const int32_t *apart = map->windows[WINDOWS_STEPS];
        const uint32_t window_steps[] = {1, (uint32_t)apart[0], (uint32_t)apart[1], 1};
        return CALL_IN(context, cuTensorMapEncodeIm2col, out_map, map_types[type], map->rank,
                       host_pointer(arg->buffer), map->dims, strides, map->windows[WINDOWS_FIRST],
                       map->windows[WINDOWS_LAST], map->box[0], map->box[1], window_steps, 0,
                       swizzle, PROMOTE_TO_L2_BY_128_BYTES, 0);
    }
    return CALL_IN(context, cuTensorMapEncodeTiled, out_map, map_types[type], map->rank,
                   host_pointer(arg->buffer), map->dims, strides, map->box, steps, 0, swizzle,
                   PROMOTE_TO_L2_BY_256_BYTES, 0);
}

double module_occupancy(context *context, program *base, const launch_grid *grid)
{
    const module_program *program = (module_program *)base;
    int threads = (int)(grid->workgroup[0] * grid->workgroup[1] * grid->workgroup[2]), groups, most;
    if (CALL(driver_of(context), cuDeviceGetAttribute, &most,
             driver_of(context)->attributes.threads_per_unit,
             ((module_context *)context)->device) ||
        CALL_IN(context, cuOccupancyMaxActiveBlocksPerMultiprocessor, &groups, program->function,
                threads, (size_t)grid->dynamic_shared + program->array_bytes))
        return 0;
    return (double)groups * threads / most;
}

ktune_status module_check_grid(context *context, program *base, const launch_grid *grid)
{
    const module_program *program = (module_program *)base;
    TRY(check_kernel_workgroup(grid->workgroup, (uint64_t)program->max_threads));
    for (int axis = 0; axis < 3 && driver_of(context)->is_hip; axis++)
        if ((uint64_t)grid->groups[axis] * grid->workgroup[axis] > UINT32_MAX)
            return fail(KTUNE_OVER_LIMIT, "needs 2^32 threads or more along %c; HIP has fewer",
                        "xyz"[axis]);
    return target_check(&context->target, LIMIT_SHARED_MEMORY,
                        (uint64_t)grid->dynamic_shared + program->array_bytes +
                            (uint64_t)program->static_shared);
}

ktune_status module_launch(queue *queue, program *base, const launch_grid *grid,
                           const launch_arg *args)
{
    const module_program *program = (module_program *)base;
    uint64_t dynamic = (uint64_t)grid->dynamic_shared + program->array_bytes;

    void *addresses[MAX_ARGS], *values[MAX_ARGS];
    uint64_t members[MAX_ARGS]; /* a struct has its members' places */
    encoded_map maps[MAX_TENSOR_MAPS];
    size_t count = 0, map_count = 0;
    for (size_t i = 0; i < program->arg_count; i++) {
        arg_kind kind = program->args[i].kind;
        if (program->args[i].opens) {
            values[count++] = &members[i];
            pack_struct(&program->args[i], program->arg_count - i, &args[i],
                        (uint8_t *)&members[i]);
        } else if (kind == ARG_SCALAR && !program->args[i].continues) {
            values[count++] = (void *)args[i].scalar;
        } else if (kind == ARG_BUFFER || kind == ARG_SYMBOL_AND_BUFFER) {
            addresses[i] = host_pointer(args[i].buffer);
            values[count++] = &addresses[i];
        } else if (kind == ARG_TENSOR_MAP) {
            TRY(encode_map(queue->context, program->args[i].type, &args[i], &maps[map_count]));
            values[count++] = &maps[map_count++];
        }
    }
    if (program->starts_early) {
        static const cuda_launch_attribute early = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
        cuda_launch_config config = {.shared = (unsigned)dynamic,
                                     .stream = ((module_queue *)queue)->stream,
                                     .attributes = &early,
                                     .attribute_count = 1};
        memcpy(config.groups, grid->groups, sizeof config.groups);
        memcpy(config.workgroup, grid->workgroup, sizeof config.workgroup);
        return CALL_IN(queue->context, cuLaunchKernelEx, &config, program->function, values, NULL);
    }
    return CALL_IN(queue->context, cuLaunchKernel, program->function, grid->groups[0],
                   grid->groups[1], grid->groups[2], grid->workgroup[0], grid->workgroup[1],
                   grid->workgroup[2], (unsigned)dynamic, ((module_queue *)queue)->stream, values,
                   NULL);
}
