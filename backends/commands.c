#include "backends/commands.h"

#include <stdlib.h>
#include <string.h>

/* The maps follow the arguments, in the same allocation. */
static launch_arg *copy_args(const command *command)
{
    size_t bytes = command->arg_count * sizeof(launch_arg);
    launch_arg *args =
        malloc(bytes + (size_t)__builtin_popcountll(command->mapped) * sizeof(tensor_map) + 1);
    if (!args)
        return NULL;
    tensor_map *map = (tensor_map *)(args + command->arg_count);
    memcpy(args, command->args, bytes);
    for (size_t i = 0; i < command->arg_count; i++) {
        if (command->mapped >> i & 1) {
            *map = *args[i].map;
            args[i].map = map++;
        }
    }
    return args;
}

static ktune_status keep(command_list *list, const command *next)
{
    if (list->count == list->room) {
        command *items = reallocarray(list->items, 2 * list->room + 16, sizeof *items);
        if (!items)
            return out_of_memory();
        list->items = items;
        list->room = 2 * list->room + 16;
    }
    list->items[list->count] = *next;
    list->items[list->count].args = copy_args(next);
    if (!list->items[list->count].args)
        return out_of_memory();
    list->count++;
    return KTUNE_OK;
}

ktune_status queue_submit(queue *queue, const command *command)
{
    const backend *backend = backend_of(queue);
    const launch_arg *args = command->args;
    if (queue->captured)
        return keep(queue->captured, command);
    if (command->kind == COMMAND_COPY)
        return backend->copy(queue, args[0].buffer, args[1].buffer, args[0].bytes);
    if (command->kind == COMMAND_SET_SYMBOLS)
        return backend->set_symbols(queue, command->program, args);
    return command->vendor ? vendor_call(command->vendor, command->function, queue, args)
                           : backend->launch(queue, command->program, &command->grid, args);
}

/* A library keeps its state with the queue that it runs on, and so is called anew each time. */
ktune_status command_list_seal(command_list *list, const queue *queue)
{
    const backend *backend = backend_of(queue);
    bool records = backend->can_record && backend->can_record(queue) && list->count > 0;
    for (size_t i = 0; i < list->count; i++)
        records &= !list->items[i].vendor;
    if (!records)
        return KTUNE_OK;
    TRY(queue_open_recording(queue->context, &list->recording));
    for (size_t i = 0; i < list->count; i++)
        TRY(queue_submit(list->recording, &list->items[i]));
    return backend->end_recording(list->recording);
}

ktune_status command_list_submit(const command_list *list, queue *queue)
{
    if (list->recording)
        return backend_of(queue)->launch_recording(queue, list->recording);
    for (size_t i = 0; i < list->count; i++)
        TRY(queue_submit(queue, &list->items[i]));
    return KTUNE_OK;
}

void command_list_free(command_list *list)
{
    queue_close(list->recording);
    for (size_t i = 0; i < list->count; i++)
        free((void *)list->items[i].args);
    free(list->items);
}
