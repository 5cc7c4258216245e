/* Opening and describing a device. */
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/machine.h"
#include "runtime/objects.h"

const char *ktune_version(void)
{
    return KTUNE_VERSION;
}

ktune_status device_create(const target *target, const ktune_options *options, const table *table,
                           const kernel *const *kernels, ktune_device **out_device)
{
    ktune_device *device = calloc(1, sizeof *device);
    if (!device)
        return out_of_memory();
    ktune_status status = context_open(target, options, &device->context);
    program_cache_init(&device->programs, device->context);
    if (status == KTUNE_OK)
        status = selection_build(table, &device->context->target, kernels, &device->selection);
    if (status == KTUNE_OK)
        *out_device = device;
    else
        ktune_close(device);
    return status;
}

void ktune_close(ktune_device *device)
{
    if (!device)
        return;
    selection_free(&device->selection);
    program_cache_clear(&device->programs);
    context_close(device->context);
    free(device);
}

/* A table lists a model's backends with the fastest first. */
static const char *best_backend(const machine *machine, const device *device, const table *table)
{
    const target *target;
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->entries[i].model, device->targets[0].model) == 0 &&
            device_find_target(machine, device, table->entries[i].backend, &target) == KTUNE_OK)
            return target->backend;
    return device->targets[0].backend;
}

typedef struct survey {
    machine machine;
    target_list targets;
} survey;

static ktune_status open_in(survey *survey, const char *name, const ktune_options *options,
                            const table *table, ktune_device **out_device)
{
    /* A program that asks for the processor's own backend has no GPU driver loaded into it. */
    bool host_only =
        name && !strcmp(name, "cpu0") && options->backend && !strcmp(options->backend, "cpu");
    for (size_t i = 0; backends[i]; i++) {
        if (host_only && strcmp(backends[i]->name, "cpu") != 0)
            continue;
        survey->targets.count = 0;
        bool found = backends[i]->enumerate(&survey->targets) == KTUNE_OK;
        machine_add(&survey->machine, i, &survey->targets, found ? NULL : ktune_last_error());
    }
    const device *device;
    const target *target;
    TRY(machine_find(&survey->machine, name, &device));
    const char *backend =
        options->backend ? options->backend : best_backend(&survey->machine, device, table);
    TRY(device_find_target(&survey->machine, device, backend, &target));
    return device_create(target, options, table, built_in_kernels, out_device);
}

ktune_status ktune_open(const char *name, const ktune_options *options, ktune_device **out_device)
{
    REQUIRE(out_device);
    *out_device = NULL;
    ktune_options own = {0};
    if (options)
        TRY(read_sized("ktune_options", options, offsetof(ktune_options, pool) + sizeof own.pool,
                       &own, sizeof own));
    if (own.table_path && own.table_text)
        return fail(KTUNE_INVALID, "give table_path or table_text, not both");

    table table = {0};
    ktune_status loaded = own.table_path   ? table_read(own.table_path, &table)
                          : own.table_text ? table_parse("table_text", own.table_text, &table)
                                           : KTUNE_OK;
    char complaint[MAX_MESSAGE];
    SET_TEXT(complaint, "%s", ktune_last_error());
    survey *survey = calloc(1, sizeof *survey);
    ktune_status status =
        survey ? open_in(survey, name, &own, &table, out_device) : out_of_memory();
    free(survey);
    table_free(&table);
    return status == KTUNE_OK && loaded != KTUNE_OK ? fail(KTUNE_BAD_TABLE, "%s", complaint)
                                                    : status;
}

ktune_status ktune_device_describe(const ktune_device *device, ktune_device_info *out_info)
{
    REQUIRE(device);
    REQUIRE(out_info);
    const target *target = &device->context->target;
    const selection *selection = &device->selection;
    ktune_device_info info = {
        sizeof info,    target->device,   target->model,          target->backend,
        target->driver, selection->count, selection->stale_count, selection->driver_changed};
    return write_sized("ktune_device_info", out_info, &info, sizeof info);
}

ktune_status ktune_supports(const ktune_device *device, const char *kernel, ktune_dtype dtype)
{
    REQUIRE(device);
    REQUIRE(kernel);
    if (dtype < KTUNE_F32 || (int)dtype >= DTYPE_END)
        return fail(KTUNE_INVALID, "%s: %d is not a ktune_dtype", kernel, (int)dtype);
    const struct kernel *found = kernel_find(built_in_kernels, kernel, dtype);
    for (size_t i = 0; found && i < found->variant_count; i++)
        if (variant_check_target(&found->variants[i], &device->context->target) == KTUNE_OK)
            return KTUNE_OK;
    return fail(KTUNE_UNSUPPORTED, "the %s backend has no %s in %s",
                device->context->target.backend, kernel, dtypes[dtype].name);
}

ktune_status ktune_buffer_create(ktune_device *device, size_t bytes, ktune_buffer *out_buffer)
{
    REQUIRE(device);
    REQUIRE(out_buffer);
    return buffer_allocate(device->context, bytes, out_buffer);
}

void ktune_buffer_destroy(ktune_device *device, ktune_buffer buffer)
{
    if (device)
        buffer_release(device->context, &buffer);
}
