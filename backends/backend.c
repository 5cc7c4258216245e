#include "backends/backend.h"

#include <stdlib.h>
#include <string.h>

#include "backends/bundle.h"
#include "backends/commands.h"
#include "backends/support/numbers.h"
#include "backends/support/text.h"

const backend *backend_named(const char *name)
{
    for (const backend *const *backend = backends; *backend; backend++)
        if (strcmp((*backend)->name, name) == 0)
            return *backend;
    return NULL;
}

/* The generation of the process that started the backend, or 0. */
static _Atomic uint32_t *start_of(const backend *backend)
{
    static _Atomic uint32_t generations[MAX_BACKENDS];
    size_t index = 0;
    while (backends[index] && backends[index] != backend)
        index++;
    return &generations[index];
}

ktune_status backend_start(const backend *backend)
{
    if (!*start_of(backend) || backend->survives_fork)
        *start_of(backend) = process_generation();
    return *start_of(backend) == process_generation() ? KTUNE_OK : orphan_error(backend);
}

bool backend_has_started(const backend *backend)
{
    return *start_of(backend);
}

ktune_status orphan_error(const backend *backend)
{
    return fail(
        KTUNE_DEVICE_LOST,
        "the %s driver was started before this process forked, and does not work in a child; "
        "open the device only after the fork, or exec",
        backend->name);
}

target *target_list_add(target_list *targets)
{
    if (targets->count == MAX_BACKEND_TARGETS)
        return NULL;
    target *target = &targets->items[targets->count++];
    memset(target, 0, sizeof *target);
    return target;
}

void target_list_drop_last(target_list *targets)
{
    const char *name = targets->items[--targets->count].name;
    SET_TEXT(targets->complaint, "%s%s%s", name, name[0] ? ": " : "", ktune_last_error());
}

ktune_status context_open(const target *target, const ktune_native *native,
                          const ktune_options *options, context **out_context)
{
    static const ktune_options no_options;
    const backend *backend = backend_named(target->backend);
    TRY(backend_start(backend));
    context *context = calloc(1, backend->context_size);
    if (!context)
        return out_of_memory();
    context->backend = backend;
    context->generation = process_generation();
    context->target = *target;
    pthread_mutex_init(&context->usage.mutex, NULL);
    if (native)
        context->native = *native;
    ktune_status status = backend->open(context, options ? options : &no_options);
    if (status != KTUNE_OK) {
        context_close(context);
        return status;
    }
    bundle_adopt(context);
    *out_context = context;
    return KTUNE_OK;
}

void context_close(context *context)
{
    if (!context)
        return;
    context->backend->close(context);
    usage_free(&context->usage);
    free(context);
}

static ktune_status open_queue(context *context, void *const *native, bool is_recording,
                               queue **out_queue)
{
    if (context_is_orphaned(context))
        return orphan_error(context->backend);
    if (native && !context->backend->wrap)
        return fail(KTUNE_UNSUPPORTED, "the %s backend has no queue to wrap",
                    context->backend->name);
    queue *queue = calloc(1, context->backend->queue_size);
    if (!queue)
        return out_of_memory();
    queue->context = context;
    queue->is_wrapped = native != NULL;
    queue->is_recording = is_recording;
    ktune_status status = context->backend->open_queue(queue);
    if (status == KTUNE_OK && native)
        status = context->backend->wrap(queue, *native);
    if (status == KTUNE_OK)
        *out_queue = queue;
    else
        queue_close(queue);
    return status;
}

ktune_status queue_open(context *context, void *const *native, queue **out_queue)
{
    return open_queue(context, native, false, out_queue);
}

ktune_status queue_open_recording(context *context, queue **out_queue)
{
    return open_queue(context, NULL, true, out_queue);
}

void queue_close(queue *queue)
{
    if (!queue)
        return;
    vendor_end_sessions(queue);
    if (queue->zeros.handle && !context_is_orphaned(queue->context))
        backend_of(queue)->wait(queue);
    buffer_release(queue->context, &queue->zeros);
    backend_of(queue)->close_queue(queue);
    free(queue);
}

ktune_status buffer_allocate(context *context, size_t bytes, ktune_buffer *out_buffer)
{
    *out_buffer = (ktune_buffer){0};
    if (context_is_orphaned(context))
        return orphan_error(context->backend);
    TRY(target_check(&context->target, LIMIT_MEMORY, bytes));
    bytes = round_up(max_u64(bytes, 1), 16);
    TRY(context->backend->allocate(context, bytes, &out_buffer->handle));
    ktune_status status = usage_add(&context->usage, out_buffer->handle, bytes);
    if (status != KTUNE_OK)
        buffer_release(context, out_buffer);
    return status;
}

void buffer_release(context *context, ktune_buffer *buffer)
{
    if (buffer->handle && !context_is_orphaned(context)) {
        usage_remove(&context->usage, buffer->handle);
        context->backend->release(context, buffer->handle);
    }
    *buffer = (ktune_buffer){0};
}

static ktune_status check_transfer(const queue *queue)
{
    return queue->captured ? fail(KTUNE_INVALID,
                                  "a queue can't write or read a buffer while it captures a graph")
                           : KTUNE_OK;
}

ktune_status queue_write(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    TRY(check_transfer(queue));
    return bytes ? backend_of(queue)->write(queue, to, from, bytes) : KTUNE_OK;
}

ktune_status queue_read(queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    TRY(check_transfer(queue));
    return bytes ? backend_of(queue)->read(queue, to, from, bytes) : KTUNE_OK;
}

ktune_status queue_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    const launch_arg ends[] = {{.buffer = to, .bytes = bytes}, {.buffer = from}};
    return bytes ? queue_submit(queue, &(command){COMMAND_COPY, .args = ends, .arg_count = 2})
                 : KTUNE_OK;
}

/* Copies from zeros on the device, so that only the first call waits for the host. */
ktune_status queue_clear(queue *queue, ktune_buffer to, size_t bytes)
{
    static char zeros[4 * MIB];
    if (!queue->zeros.handle) {
        TRY(buffer_allocate(queue->context, sizeof zeros, &queue->zeros));
        ktune_status status = backend_of(queue)->write(queue, queue->zeros, zeros, sizeof zeros);
        if (status != KTUNE_OK) {
            buffer_release(queue->context, &queue->zeros);
            return status;
        }
    }
    for (size_t done = 0; done < bytes; done += sizeof zeros)
        TRY(queue_copy(queue, buffer_at(to, done), queue->zeros,
                       min_u64(bytes - done, sizeof zeros)));
    return KTUNE_OK;
}
