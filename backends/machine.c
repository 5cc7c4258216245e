#include "backends/machine.h"

#include <string.h>

static bool has_uuid(const target *target)
{
    static const uint8_t none[UUID_SIZE];
    return memcmp(target->uuid, none, UUID_SIZE) != 0;
}

/* Partitions of one card share a PCI address, so UUIDs decide where both have one. */
static bool same_hardware(const target *a, const target *b)
{
    if (!a->is_gpu || !b->is_gpu)
        return a->is_gpu == b->is_gpu;
    if (has_uuid(a) && has_uuid(b) && memcmp(a->uuid, b->uuid, UUID_SIZE) == 0)
        return true;
    bool rivals = has_uuid(a) && has_uuid(b) && strcmp(a->backend, b->backend) == 0;
    return !rivals && a->pci_address[0] && strcmp(a->pci_address, b->pci_address) == 0;
}

static device *device_of(machine *machine, const target *target)
{
    for (size_t d = 0; d < machine->device_count; d++)
        for (size_t t = 0; t < machine->devices[d].target_count; t++)
            if (same_hardware(&machine->devices[d].targets[t], target))
                return &machine->devices[d];
    return machine->device_count < MAX_DEVICES ? &machine->devices[machine->device_count++] : NULL;
}

/* Drivers pad their strings, and a name must fit on one line of a table. */
static void tidy(char *name)
{
    size_t length = 0;
    for (const char *next = name; *next; next++) {
        bool blank = (unsigned char)*next <= ' ';
        if (!blank || (length > 0 && name[length - 1] != ' '))
            name[length++] = (char)(blank ? ' ' : *next);
    }
    name[length > 0 && name[length - 1] == ' ' ? length - 1 : length] = '\0';
}

static void name_device(const machine *machine, target *first)
{
    size_t number = 0;
    for (size_t d = 0; &machine->devices[d].targets[0] != first; d++)
        number += machine->devices[d].targets[0].is_gpu == first->is_gpu;
    SET_TEXT(first->device, "%s%zu", first->is_gpu ? "gpu" : "cpu", number);
    SET_TEXT(first->model, "%s", first->name[0] ? first->name : "unnamed");
}

/* What belongs to the hardware is taken from the backend that knows it best. Matrix units
 * are not: a backend that tells of none can't reach them. */
static void inherit(target *target, const struct target *first)
{
    memcpy(target->device, first->device, sizeof target->device);
    memcpy(target->model, first->model, sizeof target->model);
    memcpy(target->architecture, first->architecture, sizeof target->architecture);
    target->vendor_id = first->vendor_id;
    for (limit limit = LIMIT_COMPUTE_UNITS; limit < LIMIT_COUNT; limit++)
        if (limit >= LIMIT_L1_CACHE ||
            (target->limits[limit] == 0 && (limit < LIMIT_MATRIX_M || limit > LIMIT_MATRIX_K)))
            target->limits[limit] = first->limits[limit];
}

void machine_add(machine *machine, size_t index, const target_list *targets, const char *reason)
{
    if (reason || targets->count == 0) {
        SET_TEXT(machine->missing[index], "%s",
                 reason                  ? reason
                 : targets->complaint[0] ? targets->complaint
                                         : "its driver lists no device");
        return;
    }
    SET_TEXT(machine->missing[index], "%s", targets->complaint);
    for (size_t i = 0; i < targets->count; i++) {
        target found = targets->items[i];
        SET_TEXT(found.backend, "%s", backends[index]->name);
        tidy(found.name);
        tidy(found.driver);
        device *device = device_of(machine, &found);
        /* Of two drivers of one API for the same hardware, the first is used. */
        if (!device || (device->target_count > 0 &&
                        !strcmp(device->targets[device->target_count - 1].backend, found.backend)))
            continue;
        target *target = &device->targets[device->target_count++];
        *target = found;
        if (device->target_count == 1)
            name_device(machine, target);
        else
            inherit(target, &device->targets[0]);
    }
}

ktune_status machine_find(const machine *machine, const char *name, const device **out_device)
{
    char present[MAX_MESSAGE / 2] = "";
    const device *found = NULL;
    for (size_t d = 0; d < machine->device_count; d++) {
        const target *first = &machine->devices[d].targets[0];
        if (name ? strcmp(first->device, name) == 0 : !found || !strcmp(first->device, "gpu0"))
            found = &machine->devices[d];
        text_append(present, sizeof present, "%s%s (%s)", d ? ", " : "", first->device,
                    first->model);
    }
    if (!found)
        return fail(KTUNE_NOT_FOUND, "there is no device '%s'; this machine has %s",
                    name ? name : "cpu0", present[0] ? present : "none");
    *out_device = found;
    return KTUNE_OK;
}

ktune_status device_find_target(const machine *machine, const device *device, const char *backend,
                                const target **out_target)
{
    char present[MAX_NAME] = "";
    for (size_t t = 0; t < device->target_count; t++) {
        if (strcmp(device->targets[t].backend, backend) == 0) {
            *out_target = &device->targets[t];
            return KTUNE_OK;
        }
        text_append(present, sizeof present, "%s%s", t ? ", " : "", device->targets[t].backend);
    }
    const char *reason = "there is no backend of that name";
    for (size_t b = 0; backends[b]; b++)
        if (strcmp(backends[b]->name, backend) == 0)
            reason = machine->missing[b][0] ? machine->missing[b] : "it reaches other devices only";
    return fail(KTUNE_NOT_FOUND, "%s has no backend '%s' (%s); it has %s",
                device->targets[0].device, backend, reason, present);
}
