/* Opening and describing a device. */
#include <stdlib.h>
#include <string.h>

#include "backends/bundle.h"
#include "runtime/locate.h"
#include "runtime/objects.h"
#include "runtime/shipped.h"

const char *ktune_version(void)
{
    return KTUNE_VERSION;
}

ktune_status device_create(const target *target, const ktune_native *native,
                           const ktune_options *options, table *table, const kernel *const *kernels,
                           ktune_device **out_device)
{
    ktune_device *device = calloc(1, sizeof *device);
    if (!device)
        return out_of_memory();
    ktune_status status = context_open(target, native, options, &device->context);
    pthread_mutex_init(&device->statistics.mutex, NULL);
    program_cache_init(&device->programs, device->context);
    if (status == KTUNE_OK)
        status = catalog_adopt(table, &device->context->target, kernels, &device->catalog);
    if (status == KTUNE_BAD_TABLE) {
        char complaint[MAX_MESSAGE];
        SET_TEXT(complaint, "%s", ktune_last_error());
        catalog_free(&device->catalog);
        if (catalog_build(&(struct table){0}, &device->context->target, kernels,
                          &device->catalog) != KTUNE_OK)
            status = KTUNE_OUT_OF_MEMORY;
        else
            set_error("%s", complaint);
    }
    if (status == KTUNE_OK || status == KTUNE_BAD_TABLE)
        *out_device = device;
    else
        ktune_close(device);
    return status;
}

void ktune_close(ktune_device *device)
{
    if (!device || (device->context && context_is_orphaned(device->context)))
        return;
    record_close(device->record);
    statistics_free(&device->statistics);
    catalog_free(&device->catalog);
    program_cache_clear(&device->programs);
    context_close(device->context);
    blob_free(&device->bundle);
    free(device);
}

static ktune_status open_in(const char *name, const ktune_native *native,
                            const ktune_options *options, table *table, ktune_device **out_device)
{
    target found, *target = &found;
    TRY(native ? locate_native(native, &found)
               : locate_named(name, options->backend, table, &found));
    if (!options->without_shipped_tables)
        TRY(table_add_shipped(table, target));
    record *record = NULL;
    const char *path = options->record_path ? options->record_path : secure_getenv("KTUNE_RECORD");
    if (path && path[0])
        TRY(record_open(path, options->table_path, backend_named(target->backend), &record));
    ktune_status status =
        device_create(target, native, options, table, built_in_kernels, out_device);
    if (*out_device)
        (*out_device)->record = record;
    else
        record_close(record);
    return status;
}

static ktune_status open_device(const char *name, const ktune_native *native,
                                const ktune_options *options, ktune_device **out_device)
{
    ktune_options own = {0};
    if (options)
        TRY(READ_DESC(ktune_options, pool, options, &own));
    if (own.table_path && own.table_text)
        return fail(KTUNE_INVALID, "give table_path or table_text, not both");

    blob bundle = {0};
    if (own.bundle_path)
        TRY(bundle_read(own.bundle_path, &bundle));
    table table = {0};
    ktune_status loaded = own.table_path   ? table_read(own.table_path, &table)
                          : own.table_text ? table_parse("table_text", own.table_text, &table)
                                           : KTUNE_OK;
    char complaint[MAX_MESSAGE];
    SET_TEXT(complaint, "%s", ktune_last_error());
    bundle_offer(bundle);
    ktune_status status = open_in(name, native, &own, &table, out_device);
    bundle_offer((blob){0});
    if (*out_device)
        (*out_device)->bundle = bundle;
    else
        blob_free(&bundle);
    table_free(&table);
    return status == KTUNE_OK && loaded != KTUNE_OK ? fail(KTUNE_BAD_TABLE, "%s", complaint)
                                                    : status;
}

ktune_status ktune_open(const char *name, const ktune_options *options, ktune_device **out_device)
{
    REQUIRE(out_device);
    *out_device = NULL;
    return open_device(name, NULL, options, out_device);
}

ktune_status ktune_open_native(const ktune_native *native, const ktune_options *options,
                               ktune_device **out_device)
{
    REQUIRE(out_device);
    *out_device = NULL;
    REQUIRE(native);
    ktune_native own;
    TRY(READ_DESC(ktune_native, features, native, &own));
    REQUIRE(own.backend);
    return open_device(NULL, &own, options, out_device);
}

ktune_status ktune_device_describe(const ktune_device *device, ktune_device_info *out_info)
{
    REQUIRE(device);
    REQUIRE(out_info);
    const target *target = &device->context->target;
    const catalog *catalog = &device->catalog;
    ktune_device_info info = {sizeof info,          target->device,          target->model,
                              target->backend,      target->driver,          catalog->entry_count,
                              catalog->stale_count, catalog->driver_changed, catalog->aged_count};
    return write_sized("ktune_device_info", out_info, &info, sizeof info);
}

ktune_status ktune_supports(const ktune_device *device, const char *kernel, ktune_dtype dtype)
{
    REQUIRE(device);
    REQUIRE(kernel);
    const catalog_kernel *found;
    return device_find_kernel(device, kernel, dtype, &found);
}

ktune_status ktune_record_save(ktune_device *device)
{
    REQUIRE(device);
    return device->record ? record_save(device->record)
                          : fail(KTUNE_INVALID, "the device was opened with no record_path");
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
