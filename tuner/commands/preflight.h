/* What can be known of a run before it starts. */
#pragma once

#include "tuner/commands/task_list.h"

/* Finds the faults of users' manifests that show only at a shape, so that they are reported before
 * anything is written. */
ktune_status preflight(const options *options, const task_list *task_list);

/* Prints the size of each space, and what pruned it. */
ktune_status dry_run(const task_list *task_list);

/* The legal configs of the task's first variant. */
double count_space(const task *task);
