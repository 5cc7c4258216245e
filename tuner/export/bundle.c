#include "tuner/export/bundle.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/cores.h"
#include "backends/dtype.h"
#include "backends/support/file.h"
#include "backends/support/numbers.h"
#include "kernels/engine/call.h"
#include "runtime/shipped.h"
#include "tuner/export/flavors.h"
#include "tuner/export/reach.h"
#include "tuner/export/text.h"
#include "tuner/support/memory.h"
#include "tuner/support/words.h"

enum { MOST_PROGRAMS = 1 << 14 };

typedef struct wanted_program {
    uint64_t key;
    const context *context;
    program_source *source; /* until it is compiled */
    blob code;
} wanted_program;

typedef struct making {
    const bundle_request *request;
    context *context; /* of the device at hand */
    wanted_program programs[MOST_PROGRAMS];
    uint64_t seen[MOST_PROGRAMS]; /* this device's programs, by a quicker hash than their keys */
    size_t count, seen_count;
    const char *served; /* a list of the kernels that some device has */
    bool *ranges_fit;
    _Atomic size_t next;
    ktune_status status;
    char message[MAX_MESSAGE];
} making;

static ktune_status want_program(making *making, const program_source *source)
{
    uint64_t quick = program_key(&making->context->target, source), key;
    for (size_t i = 0; i < making->seen_count; i++)
        if (making->seen[i] == quick)
            return KTUNE_OK;
    if (making->count == MOST_PROGRAMS || making->seen_count == MOST_PROGRAMS)
        return making->status = fail(KTUNE_INVALID, "that needs over %d programs", MOST_PROGRAMS);
    making->seen[making->seen_count++] = quick;
    TRY(bundle_key(making->context, source, &key));
    for (size_t i = 0; i < making->count; i++)
        if (making->programs[i].key == key)
            return KTUNE_OK;
    making->programs[making->count++] =
        (wanted_program){key, making->context, keep_copy(source, sizeof *source)};
    return KTUNE_OK;
}

static ktune_status want_candidate(void *making, candidate *candidate)
{
    static program_source source;
    const variant *variant = candidate->variant;
    for (size_t i = 0; !variant_vendor(variant) && i < variant->launch_count; i++) {
        TRY(describe_program(candidate, &variant->launches[i], &(launch_grid){0}, &source));
        if (source.language != LANGUAGE_SPIRV)
            TRY(want_program(making, &source));
    }
    return KTUNE_OK;
}

/* Gives no thread's failure but the first, and goes on after one that only shows a config too
 * large. */
static void *compile_programs(void *state)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    making *making = state;
    for (size_t index; (index = making->next++) < making->count;) {
        wanted_program *program = &making->programs[index];
        ktune_status status =
            program->source ? program->context->backend->translate(program->context,
                                                                   program->source, &program->code)
                            : KTUNE_OK;
        program->source = NULL;
        pthread_mutex_lock(&mutex);
        if (status != KTUNE_OK && status != KTUNE_OVER_LIMIT && making->status == KTUNE_OK) {
            making->status = status;
            SET_TEXT(making->message, "%s", ktune_last_error());
        }
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

/* With no types named, a kernel comes in those that the table has; or else in its first. */
static bool is_wanted(const bundle_request *request, const table *own, const catalog *catalog,
                      const catalog_kernel *owner)
{
    const kernel *kernel = owner->kernel;
    bool has_name = false, has_type = false;
    for (size_t i = 0; i < own->section_count; i++) {
        has_name |= !own->sections[i].is_shipped &&
                    !strcmp(own->sections[i].headings[TABLE_KERNEL], kernel->name);
        has_type |= !own->sections[i].is_shipped && section_is_for(&own->sections[i], kernel);
    }
    if (request->kernels ? !is_listed(kernel->name, request->kernels) : !has_name)
        return false;
    return request->dtypes ? is_listed(dtypes[kernel->dtype].name, request->dtypes)
           : has_name      ? has_type
                           : owner == catalog_find(catalog, kernel->name, 0, true);
}

static ktune_status want_kernels(making *making, const table *table, const catalog *catalog)
{
    const bundle_request *request = making->request;
    for (const char *rest = request->kernels, *name; rest && (name = next_listed(&rest));)
        if (!catalog_find(catalog, name, 0, true))
            return fail(KTUNE_INVALID, "there is no kernel '%s', built in or in the table", name);
    for (const catalog_kernel *owner = catalog->kernels;
         owner < catalog->kernels + catalog->kernel_count; owner++) {
        if (!owner->usable || !is_wanted(request, table, catalog, owner))
            continue;
        making->served = keep_format("%s,%s", making->served, owner->kernel->name);
        reach_programs(&(question){owner, catalog->target, .load = want_candidate, .state = making},
                       request->ranges, request->range_count, making->ranges_fit);
    }
    if (making->status != KTUNE_OK)
        return fail(making->status, "that needs over %d programs", MOST_PROGRAMS);
    making->next = 0;
    cores_run(making->count, compile_programs, making);
    return making->status == KTUNE_OK ? KTUNE_OK : fail(making->status, "%s", making->message);
}

/* Each device gets a copy of the table, since its own shipped ones are added to that. */
static ktune_status add_device(making *making, const char *text, imagined_device *device)
{
    const backend *backend = backend_named(device->target.backend);
    context *context = making->context = keep(1, backend->context_size);
    context->backend = backend;
    context->target = device->target;
    making->seen_count = 0;
    TRY(backend->imagine(context, &device->flavor));
    device->flavor.features = context->target.features;
    for (size_t i = 0; i < COUNT_OF(device->flavor.matrix_sides); i++)
        device->flavor.matrix_sides[i] = (uint32_t)context->target.limits[LIMIT_MATRIX_M + i];

    table table = {0};
    catalog catalog = {0};
    ktune_status status = text ? table_parse("the table", text, &table) : KTUNE_OK;
    if (status == KTUNE_OK && !making->request->without_shipped_tables)
        status = table_add_shipped(&table, &context->target);
    if (status == KTUNE_OK)
        status = catalog_build(&table, &context->target, built_in_kernels, &catalog);
    if (status == KTUNE_OK)
        status = want_kernels(making, &table, &catalog);
    catalog_free(&catalog);
    table_free(&table);
    return status;
}

static ktune_status write_file(making *making, const imagined_list *devices, const char *path)
{
    bundle_header header = {BUNDLE_MAGIC, 0, KTUNE_VERSION, (uint32_t)devices->count};
    qsort(making->programs, making->count, sizeof *making->programs, by_first_u64);
    const wanted_program *end = making->programs + making->count;
    for (const wanted_program *program = making->programs; program < end; program++)
        header.entry_count += program->code.data != NULL;
    if (header.entry_count == 0)
        return fail(KTUNE_INVALID, "there is nothing to compile; name kernels with --kernel");

    text text;
    blob file;
    TRY(text_begin(&text));
    fwrite(&header, sizeof header, 1, text.stream);
    for (size_t i = 0; i < devices->count; i++)
        fwrite(&devices->items[i].flavor, sizeof(bundle_flavor), 1, text.stream);
    uint64_t offset = sizeof header + devices->count * sizeof(bundle_flavor) +
                      header.entry_count * sizeof(bundle_entry);
    for (const wanted_program *program = making->programs; program < end;
         offset += program++->code.size)
        if (program->code.data)
            fwrite(&(bundle_entry){program->key, offset, program->code.size}, sizeof(bundle_entry),
                   1, text.stream);
    for (const wanted_program *program = making->programs; program < end; program++)
        if (program->code.data)
            fwrite(program->code.data, 1, program->code.size, text.stream);
    TRY(text_end(&text, &file));
    header.checksum = bundle_checksum(file);
    memcpy(file.data, &header, sizeof header);
    ktune_status status = file_replace(path, file.data, file.size, true);
    if (status == KTUNE_OK)
        fprintf(stderr, "%s has %u programs, in %zu KiB\n", path, header.entry_count,
                (size_t)divide_up(file.size, KIB));
    blob_free(&file);
    return status;
}

static uint32_t wide_types(const table *table, const bundle_request *request)
{
    bool f64 = request->dtypes && is_listed("f64", request->dtypes), i64 = false;
    for (size_t i = 0; i < table->section_count; i++)
        f64 |= !request->dtypes && !strcmp(table->sections[i].headings[TABLE_DTYPE], "f64");
    catalog catalog = {0};
    catalog_build(table, NULL, (const kernel *const[]){NULL}, &catalog);
    for (const catalog_kernel *own = catalog.kernels; own < catalog.kernels + catalog.users_count;
         own++) {
        for (size_t i = 0; i < own->kernel->variant_count; i++) {
            f64 |= own->kernel->variants[i].features & FEATURE_BIT(FEATURE_F64);
            i64 |= own->kernel->variants[i].features & FEATURE_BIT(FEATURE_I64);
        }
    }
    catalog_free(&catalog);
    return f64 * FEATURE_BIT(FEATURE_F64) | i64 * FEATURE_BIT(FEATURE_I64);
}

static ktune_status check_all_served(const making *making)
{
    const bundle_request *request = making->request;
    for (const char *rest = request->kernels, *name; rest && (name = next_listed(&rest));)
        if (!is_listed(name, making->served))
            return fail(KTUNE_INVALID, "these devices have no '%s' in those types", name);
    for (size_t i = 0; i < request->range_count; i++)
        if (!making->ranges_fit[i])
            return fail(KTUNE_INVALID, "--shape: '%s' is no range of any of these kernels",
                        request->ranges[i]);
    return KTUNE_OK;
}

ktune_status bundle_export(const table *table, const bundle_request *request, const char *path)
{
    imagined_list *devices = keep(1, sizeof *devices);
    making *making = keep(1, sizeof *making);
    making->request = request;
    for (const char *rest = request->dtypes, *name; rest && (name = next_listed(&rest));)
        if (!dtype_named(name))
            return fail(KTUNE_INVALID, "--dtype: there is no type '%s'", name);
    making->ranges_fit = keep(request->range_count + 1, sizeof(bool));
    making->served = "";
    TRY(imagine_devices(table, request->backends, request->architectures,
                        wide_types(table, request), devices));
    const char *text = table->section_count ? table_text(table, path) : NULL;
    ktune_status status = KTUNE_OK;
    for (size_t i = 0; status == KTUNE_OK && i < devices->count; i++)
        status = add_device(making, text, &devices->items[i]);
    if (status == KTUNE_OK)
        status = check_all_served(making);
    if (status == KTUNE_OK)
        status = write_file(making, devices, path);
    for (size_t i = 0; i < making->count; i++)
        blob_free(&making->programs[i].code);
    return status;
}
