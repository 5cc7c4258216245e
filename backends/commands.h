/* What a queue does on its device, as data, so that it can be captured and done again. */
#pragma once

#include "backends/vendor/vendor.h"

typedef enum command_kind { COMMAND_LAUNCH, COMMAND_SET_SYMBOLS, COMMAND_COPY } command_kind;

typedef struct command {
    command_kind kind;
    program *program;
    launch_grid grid;
    const vendor *vendor; /* a launch is then a call of `function` */
    vendor_function *function;
    const launch_arg *args; /* of a copy, where it goes and where it comes from */
    size_t arg_count;
    uint64_t mapped; /* a bit for each argument that has a tensor map */
} command;

typedef struct command_list {
    command *items; /* which own their arguments */
    size_t count, room;
    queue *recording; /* the backend's own form of them; or NULL */
} command_list;

/* Does it now, or while the queue captures, adds it to that list. */
ktune_status queue_submit(queue *queue, const command *command);

/* Makes the backend's own form, if it has one for this queue and these commands. */
ktune_status command_list_seal(command_list *list, const queue *queue);
ktune_status command_list_submit(const command_list *list, queue *queue);
void command_list_free(command_list *list);
