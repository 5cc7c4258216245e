/* ktune devices: each device, its backends and their limits, and why a backend is missing. */
#include <inttypes.h>
#include <jansson.h>

#include "tuner/commands/options.h"
#include "tuner/worker/discover.h"

static void print_limit(limit limit, uint64_t amount)
{
    static const char *const units[] = {"", " KiB", " MiB", " GiB"};
    size_t unit = 0;
    double scaled = (double)amount;
    for (; limit >= LIMIT_SHARED_MEMORY && scaled >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        scaled /= 1024;
    printf("    %-16s %.*g%s\n", limit_names[limit], unit ? 4 : 10, scaled, units[unit]);
}

static void print_target(const target *target)
{
    printf("  %s: %s\n    %-16s %s\n    %-16s %s\n    %-16s", target->backend, target->name,
           "driver", target->driver, "compiler", target->compiler, "features");
    for (feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (target_has(target, feature))
            printf(" %s", feature_names[feature]);
    putchar('\n');
    for (limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (target->limits[limit])
            print_limit(limit, target->limits[limit]);
}

void print_device(const device *device)
{
    const target *first = &device->targets[0];
    printf("%s: %s (%s%s%s)\n", first->device, first->model, first->architecture,
           first->architecture[0] ? "; " : "",
           first->is_gpu ? first->pci_address : first->topology);
    for (size_t i = 0; i < device->target_count; i++)
        print_target(&device->targets[i]);
    putchar('\n');
}

static void print_text(const machine *machine)
{
    for (size_t i = 0; i < machine->device_count; i++)
        print_device(&machine->devices[i]);
    for (size_t i = 0; backends[i]; i++)
        if (machine->missing[i][0])
            printf("%s is missing: %s\n", backends[i]->name, machine->missing[i]);
}

static json_t *target_json(const target *target)
{
    json_t *limits = json_object(), *features = json_array();
    for (limit limit = 0; limit < LIMIT_COUNT; limit++)
        json_object_set_new(limits, limit_names[limit],
                            json_integer((json_int_t)target->limits[limit]));
    for (feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (target_has(target, feature))
            json_array_append_new(features, json_string(feature_names[feature]));
    return json_pack("{ss ss ss ss so so}", "backend", target->backend, "name", target->name,
                     "driver", target->driver, "compiler", target->compiler, "features", features,
                     "limits", limits);
}

static void print_json(const machine *machine)
{
    json_t *devices = json_array(), *missing = json_object();
    for (const device *device = machine->devices; device < machine->devices + machine->device_count;
         device++) {
        const target *first = &device->targets[0];
        json_t *targets = json_array();
        for (size_t i = 0; i < device->target_count; i++)
            json_array_append_new(targets, target_json(&device->targets[i]));
        json_array_append_new(
            devices, json_pack("{ss ss ss sI ss ss so}", "name", first->device, "model",
                               first->model, "architecture", first->architecture, "vendor_id",
                               (json_int_t)first->vendor_id, "pci_address", first->pci_address,
                               "topology", first->topology, "backends", targets));
    }
    for (size_t i = 0; backends[i]; i++)
        if (machine->missing[i][0])
            json_object_set_new(missing, backends[i]->name, json_string(machine->missing[i]));
    json_t *all = json_pack("{so so}", "devices", devices, "missing", missing);
    json_dumpf(all, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(all);
}

ktune_status command_devices(const options *options)
{
    const machine *machine;
    TRY(discover(&machine));
    (options->sheet_format == SHEET_JSON ? print_json : print_text)(machine);
    return KTUNE_OK;
}
