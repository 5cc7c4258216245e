/* The machine's physical devices: what the backends report, merged. */
#pragma once

#include "backends/backend.h"

enum { MAX_DEVICES = MAX_BACKEND_TARGETS + 1 };

typedef struct device {
    size_t target_count;
    target targets[MAX_BACKENDS]; /* in the order of `backends`; the first names the model */
} device;

typedef struct machine {
    size_t device_count;
    device devices[MAX_DEVICES];
    char missing[MAX_BACKENDS][MAX_REASON]; /* why a backend lacks a target, or empty */
} machine;

/* Adds what backend number `index` enumerated, or with `reason` why it has nothing. Add the
 * backends in order, to a zeroed machine. */
void machine_add(machine *machine, size_t index, const target_list *targets, const char *reason);

/* A NULL name finds the first GPU, else cpu0. */
ktune_status machine_find(const machine *machine, const char *name, const device **out_device);
ktune_status device_find_target(const machine *machine, const device *device, const char *backend,
                                const target **out_target);
