#include "tuner/commands/task_list.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"
#include "tuner/foreign/t1.h"
#include "tuner/manifest/parts.h"
#include "tuner/support/words.h"
#include "tuner/worker/discover.h"

typedef struct making {
    const options *options;
    bool at_edges;
    task_list *task_list;
    const node *document;
    void *known; /* a search tree of the tasks so far */
} making;

static bool profile_has(const profile *profile, const char *name, bool as_variant)
{
    for (size_t i = 0; i < profile->count; i++) {
        const kernel *kernel = profile->workloads[i].kernel;
        if (as_variant ? variant_find(kernel, name) != NULL : strcmp(kernel->name, name) == 0)
            return true;
    }
    return false;
}

/* A name that matches nothing is a mistake, not a wish to do nothing. */
static void check_names(const making *making, const profile *profile)
{
    const options *options = making->options;
    const target *target;
    const char *list = options->backends, *name;
    while ((name = next_listed(&list)))
        input_require(NULL, device_find_target(making->task_list->machine,
                                               making->task_list->device, name, &target));
    for (list = options->dtypes; (name = next_listed(&list));)
        read_type(&(node){.text = name, .where = "--dtype"}, NULL);
    for (list = options->variants; (name = next_listed(&list));)
        if (!profile_has(profile, name, true))
            input_reject("--variant", "no kernel here has a variant '%s'", name);
    for (list = options->kernels; (name = next_listed(&list));) {
        if (profile_has(profile, name, false) || profile_has(profile, options->kernels, false))
            continue;
        if (!options->file)
            built_in_kernel("--kernel", name, 0);
        input_reject("--kernel", "the profile has no kernel '%s'", name);
    }
}

static shape_list shapes_of(const making *making, const workload *workload)
{
    const options *options = making->options;
    const kernel *kernel = workload->kernel;
    shape_list shapes = {0};
    for (size_t i = 0; i < options->shape_count; i++) {
        listed_shape shape = {.weight = 1};
        input_require("--shape", shape_parse(kernel, options->shapes[i], &shape.shape));
        shape_list_add(&shapes, "--shape", &shape);
    }
    if (options->shapes_file)
        read_shapes_csv(kernel, "--shapes", options->shapes_file, &shapes);
    for (size_t i = 0; making->at_edges && !options->shape_count && !options->shapes_file &&
                       i < kernel->check_shape_count;
         i++)
        shape_list_add(&shapes, kernel->name, &(listed_shape){kernel->check_shapes[i], 1, 0});
    if (shapes.count == 0 && workload->shapes.count == 0)
        input_reject(kernel->path, "%s has no shapes; list them under 'shapes', or give --shape",
                     kernel->name);
    return shapes.count ? shapes : workload->shapes;
}

typedef struct task_key {
    uint64_t hash;
    size_t index;
} task_key;

/* A shape that a file lists twice is tuned once, with both weights, and in a chain if either is. */
static void add_task(making *making, const task *fresh)
{
    task_list *task_list = making->task_list;
    task_key *key = keep(1, sizeof *key);
    key->index = task_list->count;
    key->hash = hash_bytes(hash_number((uintptr_t)fresh->target, (uintptr_t)fresh->kernel),
                           fresh->shape.shape.sizes, fresh->kernel->size_count * sizeof(int64_t));
    const task_key *known = *(task_key **)must(tsearch(key, &making->known, by_first_u64));
    if (known == key) {
        APPEND(task_list->tasks, task_list->count, *fresh);
    } else if (!making->options->shape_count && !making->options->shapes_file) {
        listed_shape *first = &task_list->tasks[known->index].shape;
        first->weight += fresh->shape.weight;
        first->cache = fresh->shape.cache == CACHE_CHAIN ? CACHE_CHAIN : first->cache;
    }
}

static void keep_key(void *key)
{
    (void)key;
}

static void add_workload(making *making, const target *target, const workload *workload,
                         char reason[MAX_MESSAGE])
{
    const options *options = making->options;
    const kernel *kernel = workload->kernel;
    if (!is_listed(kernel->name, options->kernels) ||
        !is_listed(dtypes[kernel->dtype].name, options->dtypes))
        return;
    shape_list shapes = shapes_of(making, workload);
    task task = {.target = target, .kernel = kernel};
    for (size_t i = 0; i < kernel->variant_count; i++) {
        const vendor *library = variant_vendor(&kernel->variants[i]);
        bool unasked =
            library && (!workload->with_libraries || library->is_rare) && !options->variants;
        if (unasked || !is_listed(kernel->variants[i].name, options->variants))
            continue;
        if (variant_check_target(&kernel->variants[i], target) == KTUNE_OK)
            task.variants |= UINT64_C(1) << i;
        else
            text_append(reason, MAX_MESSAGE, "\n  %s", ktune_last_error());
    }
    for (size_t i = 0;
         task.variants && is_listed(target->backend, workload->backends) && i < shapes.count; i++) {
        task.shape = shapes.items[i];
        task.shape.cache = workload->cache;
        if (!task.shape.dtype || task.shape.dtype == kernel->dtype)
            add_task(making, &task);
    }
}

/* With no file, shapes that are given suit any built-in kernel, and `check` takes them all. What is
 * not named is as in the default profile: its first kernel, and each kernel's first type. */
static void widen(const making *making, profile *profile)
{
    const options *options = making->options;
    bool has_shapes = options->shape_count || options->shapes_file;
    if (!has_shapes && !making->at_edges)
        return;
    const char *usual = has_shapes && profile->count ? profile->workloads->kernel->name : NULL;
    struct profile all = profile_of_built_ins();
    profile->count = 0;
    for (const workload *next = all.workloads; next < all.workloads + all.count; next++)
        if (is_listed(next->kernel->name, options->kernels ? NULL : usual) &&
            (options->dtypes || making->at_edges ||
             next->kernel == kernel_find(built_in_kernels, next->kernel->name, 0)))
            profile->workloads[profile->count++] = *next;
}

bool task_list_needs_device(const options *options)
{
    return !options->dry_run || !options->file || !is_t1_path(options->file);
}

static void read_document(void *state)
{
    making *making = state;
    const char *file = making->options->file      ? making->options->file
                       : making->options->against ? "usual"
                                                  : "default";
    making->document =
        is_t1_path(file) ? t1_document(file, making->options->dry_run) : profile_document(file);
}

/* A recorded backend gives way to one that is asked for, and to a device that lacks it. */
static void follow_record(const making *making, workload *workload)
{
    const device *device = making->task_list->device;
    bool is_here = false;
    for (size_t i = 0; i < device->target_count; i++)
        is_here |= is_listed(device->targets[i].backend, workload->backends);
    workload->backends = is_here && !making->options->backends ? workload->backends : NULL;
}

static void fill(void *state)
{
    making *making = state;
    const options *options = making->options;
    task_list *task_list = making->task_list;
    profile profile =
        profile_read(making->document, task_list->device->targets[0].is_gpu, options->dtypes);
    if (!options->file)
        widen(making, &profile);
    task_list->budget = profile.budget;
    task_list->wants_fastest_backends = profile.wants_fastest_backends && !options->backends &&
                                        !options->shape_count && !options->shapes_file;
    for (size_t i = 0; profile.is_recorded && i < profile.count; i++)
        follow_record(making, &profile.workloads[i]);
    check_names(making, &profile);

    char *reason = keep(MAX_MESSAGE, 1);
    for (const target *target = task_list->device->targets;
         target < task_list->device->targets + task_list->device->target_count; target++)
        for (size_t i = 0; is_listed(target->backend, options->backends) && i < profile.count; i++)
            add_workload(making, target, &profile.workloads[i], reason);
    for (size_t i = 0; reason[0] && backends[i]; i++)
        if (task_list->machine->missing[i][0])
            text_append(reason, MAX_MESSAGE, "\n  %s is missing: %s", backends[i]->name,
                        task_list->machine->missing[i]);
    if (task_list->count == 0)
        input_reject(options->file, NOTHING_CAN_RUN " on %s%s",
                     task_list->device->targets[0].device, reason);
}

static void make(void *state)
{
    making *making = state;
    task_list *task_list = making->task_list;
    read_document(making);
    if (!task_list_needs_device(making->options)) {
        static target anywhere;
        anywhere = target_without_limits();
        add_workload(making, &anywhere, profile_read(making->document, false, NULL).workloads,
                     keep(MAX_MESSAGE, 1));
        return;
    }
    input_require(NULL, discover(&task_list->machine));
    input_require(NULL,
                  machine_find(task_list->machine, making->options->device, &task_list->device));
    input_require(NULL, find_host(task_list->machine, &task_list->host));
    fill(making);
}

static ktune_status run_step(void (*step)(void *state), making *making)
{
    ktune_status status = input_try(step, making);
    tdestroy(making->known, keep_key);
    return status;
}

ktune_status task_list_read(const options *options, const node **out_document)
{
    making making = {options};
    TRY(input_try(read_document, &making));
    *out_document = making.document;
    return KTUNE_OK;
}

ktune_status task_list_fill(const options *options, const node *document, task_list *task_list)
{
    return run_step(fill, &(making){options, false, task_list, document});
}

ktune_status task_list_make(const options *options, bool at_edges, task_list *out_task_list)
{
    *out_task_list = (task_list){0};
    return run_step(make, &(making){options, at_edges, out_task_list});
}

void task_list_free(task_list *task_list)
{
    free(task_list->tasks);
}
