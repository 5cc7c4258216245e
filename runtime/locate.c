/* Backends are asked in order, since the first that has a device gives it its number and model. */
#include "runtime/locate.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backends/machine.h"
#include "backends/survey.h"
#include "runtime/catalog.h"

typedef struct search {
    machine machine;
    target_list targets;
} search;

/* One thread's child must not inherit a driver that another is halfway through starting. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void add_backend(search *search, size_t index, bool is_likely)
{
    ktune_status status =
        (is_likely ? survey_here : survey_apart)(backends[index], &search->targets);
    machine_add(&search->machine, index, &search->targets,
                status == KTUNE_OK ? NULL : ktune_last_error());
}

static bool is_in_table(const table *table, const char *backend)
{
    for (size_t i = 0; table && i < table->section_count; i++)
        if (strcmp(table->sections[i].headings[TABLE_BACKEND], backend) == 0)
            return true;
    return false;
}

static void survey_for(search *search, const char *name, const char *backend, const table *table)
{
    bool is_host = !strcmp(name, "cpu0"), is_found = false;
    const device *device;
    for (size_t i = 0; backends[i]; i++) {
        const char *own = backends[i]->name;
        bool is_named = backend && !strcmp(backend, own);
        bool may_serve = backend ? is_named : is_in_table(table, own);
        bool may_name = !is_found && !backends[i]->is_opt_in && (!is_host || !backends[i]->loader);
        /* With none named, the first backend takes any GPU that it has. */
        if (may_serve || may_name)
            add_backend(search, i, is_named || (!backend && i == 0));
        is_found = machine_find(&search->machine, name, &device) == KTUNE_OK;
    }
}

static ktune_status find_named(search *search, const char *name, const char *backend,
                               const table *table, const target **out_target)
{
    const device *device;
    survey_for(search, name ? name : "gpu0", backend, table);
    TRY(machine_find(&search->machine, name, &device));
    *out_target = best_target(table, device->targets, device->target_count);
    return backend ? device_find_target(&search->machine, device, backend, out_target) : KTUNE_OK;
}

static ktune_status find_native(search *search, const ktune_native *native,
                                const target **out_target)
{
    const backend *backend = backend_named(native->backend);
    target own = {0};
    size_t index = 0;
    if (!backend || !backend->identify)
        return fail(KTUNE_INVALID,
                    "ktune_native.backend is '%s'; it must be cuda, opencl, vulkan or webgpu",
                    native->backend);
    TRY(backend_start(backend));
    TRY(backend->identify(native, &own));
    for (; backends[index] != backend; index++)
        if (own.is_gpu || !backends[index]->loader)
            add_backend(search, index, false);
    search->targets.count = 1;
    search->targets.items[0] = own;
    machine_add(&search->machine, index, &search->targets, NULL);
    for (size_t i = 0; i < search->machine.device_count; i++)
        if (device_find_target(&search->machine, &search->machine.devices[i], backend->name,
                               out_target) == KTUNE_OK)
            return KTUNE_OK;
    return fail(KTUNE_NOT_FOUND, "this machine has too many devices");
}

static ktune_status locate(const char *name, const char *backend, const table *table,
                           const ktune_native *native, target *out_target)
{
    const target *found;
    search *search = calloc(1, sizeof *search);
    if (!search)
        return out_of_memory();
    pthread_mutex_lock(&mutex);
    ktune_status status = native ? find_native(search, native, &found)
                                 : find_named(search, name, backend, table, &found);
    pthread_mutex_unlock(&mutex);
    if (status == KTUNE_OK)
        *out_target = *found;
    free(search);
    return status;
}

ktune_status locate_named(const char *name, const char *backend, const table *table,
                          target *out_target)
{
    return locate(name, backend, table, NULL, out_target);
}

ktune_status locate_native(const ktune_native *native, target *out_target)
{
    return locate(NULL, NULL, NULL, native, out_target);
}
