/* What the command line asks for: a device's targets, and the kernels and shapes for each. */
#pragma once

#include "backends/machine.h"
#include "tuner/commands/options.h"
#include "tuner/manifest/profile.h"

#define NOTHING_CAN_RUN "nothing that was asked for can run"

typedef struct task {
    const target *target;
    const kernel *kernel;
    listed_shape shape;
    uint64_t variants; /* a bit for each that was asked for */
} task;

typedef struct agenda {
    const machine *machine;
    const device *device;
    const target *host; /* cpu0 through the cpu backend */
    double budget;
    bool wants_fastest_backends;
    task *tasks; /* by target, and then by kernel */
    size_t count;
} agenda;

/* With `at_edges`, the shapes are the kernels' own check shapes, unless some are asked for. */
ktune_status agenda_make(const options *options, bool at_edges, agenda *out_agenda);
void agenda_free(agenda *agenda);

/* The same in steps, for a caller that finds its own devices. It sets the machine, the device and
 * the host before it has the agenda filled. */
bool agenda_needs_device(const options *options);
ktune_status agenda_read(const options *options, const node **out_document);
ktune_status agenda_fill(const options *options, const node *document, agenda *agenda);

static inline bool agenda_starts_target(const agenda *agenda, size_t index)
{
    return index == 0 || agenda->tasks[index].target != agenda->tasks[index - 1].target;
}

/* The tasks from `first` on that are of its target. */
static inline size_t agenda_count_of_target(const agenda *agenda, size_t first)
{
    size_t count = 1;
    while (first + count < agenda->count && !agenda_starts_target(agenda, first + count))
        count++;
    return count;
}
