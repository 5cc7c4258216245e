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

typedef struct task_list {
    const machine *machine;
    const device *device;
    const target *host; /* cpu0 through the cpu backend */
    double budget;
    bool wants_fastest_backends;
    task *tasks; /* by target, and then by kernel */
    size_t count;
} task_list;

/* With `at_edges`, the shapes are the kernels' own check shapes, unless some are asked for. */
ktune_status task_list_make(const options *options, bool at_edges, task_list *out_task_list);
void task_list_free(task_list *task_list);

/* The same in steps, for a caller that finds its own devices. It sets the machine, the device and
 * the host before it has the task list filled. */
bool task_list_needs_device(const options *options);
ktune_status task_list_read(const options *options, const node **out_document);
ktune_status task_list_fill(const options *options, const node *document, task_list *task_list);

static inline bool task_list_starts_target(const task_list *task_list, size_t index)
{
    return index == 0 || task_list->tasks[index].target != task_list->tasks[index - 1].target;
}

/* The tasks from `first` on that are of its target. */
static inline size_t task_list_count_of_target(const task_list *task_list, size_t first)
{
    size_t count = 1;
    while (first + count < task_list->count && !task_list_starts_target(task_list, first + count))
        count++;
    return count;
}
