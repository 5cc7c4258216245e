#include "tuner/manifest/profile.h"

#include <string.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "tuner/manifest/manifest.h"
#include "tuner/manifest/parts.h"
#include "tuner/support/words.h"

enum { MAX_ENTRIES = 1024 };

extern const char profiles_default_yaml[], profiles_general_yaml[], profiles_decode_yaml[],
    profiles_bitnet_yaml[], profiles_usual_yaml[], profiles_wide_yaml[];

const node *profile_document(const char *name)
{
    static const char *const installed[][2] = {
        {"default", profiles_default_yaml}, {"general", profiles_general_yaml},
        {"decode", profiles_decode_yaml},   {"bitnet", profiles_bitnet_yaml},
        {"usual", profiles_usual_yaml},     {"wide", profiles_wide_yaml}};
    for (size_t i = 0; i < COUNT_OF(installed); i++)
        if (strcmp(name, installed[i][0]) == 0 && access(name, F_OK) != 0)
            input_add(name, installed[i][1], strlen(installed[i][1]));
    return document_read(NULL, name);
}

const kernel *built_in_kernel(const char *where, const char *name, ktune_dtype dtype)
{
    const kernel *found = kernel_find(built_in_kernels, name, dtype);
    if (found)
        return found;
    char known[MAX_PAIRS_TEXT] = "";
    bool exists = kernel_find(built_in_kernels, name, 0) != NULL;
    for (const kernel *const *next = built_in_kernels; *next; next++) {
        const char *word = exists ? dtypes[(*next)->dtype].name : (*next)->name;
        if ((!exists || strcmp((*next)->name, name) == 0) && !is_one_of(word, known))
            text_append(known, sizeof known, "%s%s", known[0] ? " " : "", word);
    }
    if (exists)
        input_reject(where, "there is no built-in kernel '%s' in %s; its types are %s", name,
                     dtypes[dtype].name, known);
    input_reject(where, "there is no built-in kernel '%s'; there are %s", name, known);
}

static const char *read_backends(const node *list)
{
    const char *names = NULL;
    for (size_t i = 0; i < node_length(list, MAX_BACKENDS); i++) {
        const node *name = node_item(list, i);
        if (!backend_named(node_text(name)))
            input_reject(name->where, "there is no backend '%s'", name->text);
        names = keep_format("%s,%s", names ? names : "", name->text);
    }
    return names;
}

static void add_workload(profile *profile, const node *entry, const workload *workload)
{
    if (profile->count == MAX_ENTRIES)
        input_reject(entry->where, "there are over %d kernels and types", MAX_ENTRIES);
    for (size_t i = 0; i < profile->count; i++) {
        const kernel *other = profile->workloads[i].kernel, *kernel = workload->kernel;
        if (!strcmp(other->name, kernel->name) && other->dtype == kernel->dtype &&
            other != kernel &&
            (!other->path || !kernel->path || strcmp(other->path, kernel->path) != 0))
            input_reject(entry->where, "two different kernels are named '%s'", kernel->name);
    }
    profile->workloads[profile->count++] = *workload;
}

static void add_built_in(profile *profile, const node *entry, workload workload,
                         const kernel *kernel)
{
    workload.kernel = kernel;
    read_shapes(kernel, node_need(entry, "shapes"), &workload.shapes);
    add_workload(profile, entry, &workload);
}

static bool lists_type(const node *types, ktune_dtype dtype)
{
    bool found = false;
    for (size_t i = 0; i < node_length(types, DTYPE_END); i++)
        found |= read_type(node_item(types, i), NULL) == dtype;
    return found;
}

static void add_types(profile *profile, const node *entry, const workload *workload,
                      const node *name, const char *asked_types)
{
    const node *types = node_get(entry, "dtype"), *usual = node_get(entry, "default_dtype");
    const kernel *first = built_in_kernel(name->where, node_text(name), 0);
    for (size_t i = 0; i < node_length(types, DTYPE_END); i++)
        add_built_in(
            profile, entry, *workload,
            built_in_kernel(name->where, name->text, read_type(node_item(types, i), NULL)));
    for (const kernel *const *kernel = built_in_kernels; !types && *kernel; kernel++)
        if (!strcmp((*kernel)->name, first->name) &&
            (asked_types ? is_listed(dtypes[(*kernel)->dtype].name, asked_types)
             : usual     ? lists_type(usual, (*kernel)->dtype)
                         : *kernel == first))
            add_built_in(profile, entry, *workload, *kernel);
}

static void read_entry(profile *profile, const node *entry, const char *asked_types)
{
    const node *file = node_get(entry, "manifest"), *shapes = node_get(entry, "shapes");
    workload workload = {.backends = read_backends(node_get(entry, "backend")),
                         .with_libraries = node_flag(node_get(entry, "libraries"))};
    const node *cache = node_get(entry, "cache");
    if (cache && (workload.cache = cache_state_named(node_text(cache))) == CACHE_STATES)
        input_reject(cache->where, "an entry's cache is 'cold', 'warm' or 'chain'");
    if (file) {
        node_allow_keys(entry, "manifest shapes backend cache device");
        const manifest *manifest =
            manifest_read(document_read(file->where, node_path(file)), false);
        workload.kernel = &manifest->kernel;
        workload.shapes = shapes ? workload.shapes : manifest->shapes;
        read_shapes(workload.kernel, shapes, &workload.shapes);
        add_workload(profile, entry, &workload);
        return;
    }
    const node *names = node_need(entry, "kernel");
    for (size_t i = 0; i < node_length(names, MAX_ENTRIES); i++)
        add_types(profile, entry, &workload, node_item(names, i), asked_types);
}

profile profile_of_built_ins(void)
{
    profile profile = {.workloads = keep(MAX_ENTRIES, sizeof(workload))};
    for (; built_in_kernels[profile.count]; profile.count++)
        profile.workloads[profile.count].kernel = built_in_kernels[profile.count];
    return profile;
}

profile profile_read(const node *root, bool for_gpu, const char *types)
{
    const char *kind = for_gpu ? "gpu" : "cpu";
    profile profile = {.workloads = keep(MAX_ENTRIES, sizeof(workload))};
    if (!node_get(root, "tune") && (node_get(root, "kernel") || node_get(root, "args"))) {
        const manifest *manifest = manifest_read(root, false);
        add_workload(&profile, root, &(workload){&manifest->kernel, manifest->shapes});
        return profile;
    }
    node_allow_keys(root, "name budget backends tune");
    const node *name = node_get(root, "name"), *which = node_get(root, "backends");
    if (which && !is_one_of(node_text(which), "all fastest"))
        input_reject(which->where, "a profile's backends are 'all' or 'fastest'");
    profile.wants_fastest_backends = which && strcmp(which->text, "fastest") == 0;
    profile.is_recorded = name && name->kind == NODE_SCALAR && strcmp(name->text, "recorded") == 0;
    const node *budget = node_get(root, "budget"), *entries = node_need(root, "tune");
    if (budget && budget->kind == NODE_MAP) {
        node_allow_keys(budget, "gpu cpu");
        budget = node_get(budget, kind);
    }
    if (budget)
        input_require(budget->where, parse_duration(node_text(budget), &profile.budget));
    for (size_t i = 0; i < node_length(entries, MAX_ENTRIES); i++) {
        const node *entry = node_item(entries, i), *device = node_get(entry, "device");
        node_allow_keys(
            entry, "kernel manifest dtype default_dtype shapes backend cache device libraries");
        if (device && !is_one_of(node_text(device), "gpu cpu"))
            input_reject(device->where, "an entry's device is 'gpu' or 'cpu'");
        if (!device || strcmp(device->text, kind) == 0)
            read_entry(&profile, entry, types);
    }
    return profile;
}
