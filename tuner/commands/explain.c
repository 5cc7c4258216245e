/* ktune explain: what the runtime would select on a device of this machine, and why. */
#include <unistd.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "runtime/selection.h"
#include "runtime/shipped.h"
#include "tuner/commands/inspect.h"
#include "tuner/export/tabulate.h"
#include "tuner/worker/discover.h"

static const catalog_kernel *find_kernel(const options *options, const catalog *catalog)
{
    ktune_dtype dtype = options->dtypes ? dtype_named(options->dtypes) : 0;
    return options->dtypes && !dtype ? NULL : catalog_find(catalog, options->kernels, dtype, true);
}

/* For the backend that is named; else the table's best, or failing that any that has the kernel. */
static ktune_status build_catalog(const options *options, table *table, catalog *catalog)
{
    const machine *machine;
    const device *device;
    TRY(discover(&machine));
    TRY(machine_find(machine, options->device, &device));
    const target *target = best_target(table, device->targets, device->target_count);
    if (options->backends)
        TRY(device_find_target(machine, device, options->backends, &target));
    if (!options->without_shipped_tables)
        TRY(table_add_shipped(table, target));
    for (size_t next = 0;; target = &device->targets[next++]) {
        if (catalog_build(table, target, built_in_kernels, catalog) != KTUNE_OK)
            return KTUNE_INVALID;
        const catalog_kernel *found = find_kernel(options, catalog);
        if (!found || found->usable || options->backends || next == device->target_count)
            return KTUNE_OK;
        catalog_free(catalog);
    }
}

static ktune_status explain_shapes(const options *options, const catalog *catalog)
{
    const catalog_kernel *found = find_kernel(options, catalog);
    if (!found)
        return fail(KTUNE_INVALID, "there is no kernel '%s'%s%s, built in or in the table",
                    options->kernels, options->dtypes ? " in " : "",
                    options->dtypes ? options->dtypes : "");
    bool inspects = options->shows_manifest || options->shows_source;
    if (options->variants && !inspects)
        return fail(KTUNE_INVALID, "--variant goes with --manifest or --source");
    uint8_t alignments[MAX_ARGS];
    memset(alignments,
           options->alignment < FULL_ALIGNMENT ? (int)options->alignment : FULL_ALIGNMENT,
           sizeof alignments);
    for (size_t i = 0; i < options->shape_count || i == 0; i++) {
        shape shape;
        choice choice;
        question question = {found, catalog->target, &shape, alignments};
        TRY(shape_parse(found->kernel, options->shape_count ? options->shapes[i] : "", &shape));
        TRY(selection_choose(&question, &choice));
        if (inspects)
            TRY(inspect(options, &question, choice.entrant));
        else
            selection_explain(&question, &choice, stdout);
    }
    if (inspects)
        return KTUNE_OK;
    if (catalog->stale_count)
        printf("%zu of this device's entries are stale, and were ignored\n", catalog->stale_count);
    if (catalog->aged_count)
        printf("%zu of this device's entries are aged: their kernel has changed, and they are "
               "still used\n",
               catalog->aged_count);
    if (catalog->driver_changed)
        printf("the table was tuned under another driver than '%s', and is still used\n",
               catalog->target->driver);
    return KTUNE_OK;
}

static ktune_status explain(const options *options, table *table, catalog *catalog)
{
    if (!options->kernels)
        return fail(KTUNE_INVALID, "explain needs --kernel NAME and --shape PAIRS");
    /* The library takes a table as it is, whatever has become of the manifests. */
    if (options->table && table_read(options->table, table) != KTUNE_OK)
        return KTUNE_INVALID;
    table_narrow(table, NULL, options->max_configs);
    if (!options->table && (options->database || access(DEFAULT_DATABASE, F_OK) == 0))
        TRY(options_table(options, NULL, table));
    TRY(build_catalog(options, table, catalog));
    return explain_shapes(options, catalog);
}

ktune_status command_explain(const options *options)
{
    table table = {0};
    catalog catalog = {0};
    ktune_status status = explain(options, &table, &catalog);
    catalog_free(&catalog);
    table_free(&table);
    return status;
}
