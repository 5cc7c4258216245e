/* Picks the shapes to tune from more than there is time for. */
#pragma once

#include "tuner/commands/task_list.h"

/* Keeps at most `most` of one target's tasks, in their order, and gives their number. They are the
 * costliest, and those farthest from the rest. Each takes on the calls of the shapes nearest to it.
 */
size_t keep_representatives(task *tasks, size_t count, size_t most);
