#include "tuner/commands/compare_tables.h"

#include <string.h>

#include "backends/dtype.h"
#include "tuner/export/refresh.h"
#include "tuner/export/text.h"
#include "tuner/foreign/t1.h"
#include "tuner/worker/discover.h"
#include "tuner/worker/worker.h"

enum { OLD, NEW };

typedef struct comparison {
    const options *options;
    store *store;
    table tables[2];
    worker worker;
    job job;
    reply reply;
} comparison;

static const table_definition *definition_for(const table *table, const table_section *section)
{
    for (size_t i = 0; i < table->definition_count; i++)
        if (strcmp(table->definitions[i].kernel, section->headings[TABLE_KERNEL]) == 0 &&
            strcmp(table->definitions[i].dtype, section->headings[TABLE_DTYPE]) == 0)
            return &table->definitions[i];
    return NULL;
}

/* Gives NULL for a kernel that the new table lacks. */
static ktune_status find_kernel(const comparison *comparison, const table_section *section,
                                const kernel **out_kernel)
{
    const char *name = section->headings[TABLE_KERNEL];
    const table_definition *definition = definition_for(&comparison->tables[NEW], section);
    const manifest *manifest;
    *out_kernel = NULL;
    if (!definition_for(&comparison->tables[OLD], section))
        *out_kernel =
            kernel_find(built_in_kernels, name, dtype_named(section->headings[TABLE_DTYPE]));
    else if (definition) {
        const char *path = definition->manifest;
        if (!path || !input_find(path))
            return fail(KTUNE_INVALID, "%s can't be timed without its manifest%s%s", name,
                        path ? ": " : "", path ? ktune_last_error() : "");
        TRY(users_manifest_load(path, &manifest));
        *out_kernel = &manifest->kernel;
    }
    return KTUNE_OK;
}

/* Gives the verdict, or NULL where the old table gives nothing to compare with. */
static ktune_status time_entry(comparison *comparison, const kernel *kernel, const char *shape,
                               const char **out_verdict)
{
    const reply *reply = &comparison->reply;
    job *job = &comparison->job;
    *out_verdict = "missing";
    if (!kernel || shape_parse(kernel, shape, &job->setting.shape) != KTUNE_OK)
        return KTUNE_OK;
    job_set_kernel(job, kernel);
    TRY(worker_ask(&comparison->worker, job, &comparison->reply));
    if (reply->outcome.is_machines)
        return fail(KTUNE_DRIVER_ERROR, "%s", reply->outcome.detail);
    if (reply->outcome.status == TRIAL_OK) {
        *out_verdict = reply->rematch.is_faster[OLD]   ? "slower"
                       : reply->rematch.is_faster[NEW] ? "faster"
                                                       : "same";
        return KTUNE_OK;
    }
    bool is_new = comparison->worker.entrant == NEW;
    fprintf(stderr, "%s %s on %s: %s fails%s: %.600s\n", kernel->name, shape, job->target.backend,
            comparison->options->files[is_new], is_new ? "" : ", so the shape is left out",
            reply->outcome.detail);
    *out_verdict = is_new ? "failed" : NULL;
    return KTUNE_OK;
}

static ktune_status time_section(comparison *comparison, const table_section *section)
{
    const target *target = &comparison->job.target;
    const rematch_result *result = &comparison->reply.rematch;
    const kernel *kernel;
    TRY(find_kernel(comparison, section, &kernel));
    worker_stop(&comparison->worker); /* the next one gets the manifest's files */
    for (size_t i = 0; i < section->entry_count; i++) {
        const char *verdict;
        comparison->reply = (reply){0};
        TRY(time_entry(comparison, kernel, section->entries[i].shape, &verdict));
        if (verdict)
            store_do(comparison->store, "add_pair", verdict, section->headings[TABLE_KERNEL],
                     section->headings[TABLE_DTYPE], target->model, target->backend,
                     section->entries[i].shape, cache_state_name(comparison->job.cache),
                     result->us[OLD], result->us[NEW], &result->configs[OLD][0],
                     &result->configs[NEW][0]);
    }
    return store_status(comparison->store);
}

/* The first of the devices that the section was tuned for. */
static const target *target_for(const table_section *section, const device *devices, size_t count)
{
    for (const device *device = devices; device < devices + count; device++)
        for (const target *target = device->targets;
             section->headings[TABLE_DEVICE] && target < device->targets + device->target_count;
             target++)
            if (strcmp(target->model, section->headings[TABLE_DEVICE]) == 0 &&
                strcmp(target->backend, section->headings[TABLE_BACKEND]) == 0)
                return target;
    return NULL;
}

static ktune_status time_tables(comparison *comparison)
{
    const options *options = comparison->options;
    const machine *machine;
    const target *host;
    for (int i = OLD; i <= NEW; i++) {
        TRY(table_open(options->files[i], &comparison->tables[i]));
        const char *text = table_text(&comparison->tables[i], NULL);
        input_add(i == OLD ? OLD_TABLE : BENCH_TABLE, text, strlen(text));
    }
    TRY(discover(&machine));
    TRY(find_host(machine, &host));
    const device *devices = machine->devices;
    if (options->device)
        TRY(machine_find(machine, options->device, &devices));
    comparison->job = (job){JOB_REMATCH, .host = *host, .cache = options->cache};
    const table *old = &comparison->tables[OLD];
    for (size_t i = 0; i < old->section_count; i++) {
        const target *target =
            target_for(&old->sections[i], devices, options->device ? 1 : machine->device_count);
        if (!target)
            continue;
        comparison->job.target = *target;
        TRY(time_section(comparison, &old->sections[i]));
    }
    return KTUNE_OK;
}

ktune_status pair_up_tables(const options *options, store *store)
{
    static comparison comparison;
    comparison.options = options;
    comparison.store = store;
    comparison.worker.timeout = options->timeout;
    store_do(store, "make_pairs");
    ktune_status status = time_tables(&comparison);
    worker_stop(&comparison.worker);
    table_free(&comparison.tables[OLD]);
    table_free(&comparison.tables[NEW]);
    return status == KTUNE_BAD_TABLE ? KTUNE_INVALID : status;
}
