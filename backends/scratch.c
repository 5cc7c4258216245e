#include "backends/scratch.h"

#include <stdlib.h>

#include "backends/support/numbers.h"

static ktune_status set_aside(queue *queue, scratch *scratch)
{
    if (queue->is_wrapped || queue->captured) {
        ktune_buffer *outgrown =
            reallocarray(scratch->outgrown, scratch->outgrown_count + 1, sizeof *outgrown);
        if (!outgrown)
            return out_of_memory();
        scratch->outgrown = outgrown;
        outgrown[scratch->outgrown_count++] = scratch->buffer;
    } else {
        TRY(backend_of(queue)->wait(queue));
        buffer_release(queue->context, &scratch->buffer);
    }
    scratch->buffer = (ktune_buffer){0};
    scratch->bytes = 0;
    return KTUNE_OK;
}

/* Doubling keeps the allocations few, and all that is outgrown smaller than what is in use. */
ktune_status scratch_reserve(queue *queue, scratch *scratch, size_t bytes)
{
    context *context = queue->context;
    if (bytes <= scratch->bytes)
        return KTUNE_OK;
    size_t doubled = min_u64(2 * scratch->bytes, context->target.limits[LIMIT_BUFFER]);
    if (scratch->bytes > 0)
        TRY(set_aside(queue, scratch));
    if (doubled > bytes && buffer_allocate(context, doubled, &scratch->buffer) == KTUNE_OK)
        bytes = doubled;
    else
        TRY(buffer_allocate(context, bytes, &scratch->buffer));
    scratch->bytes = bytes;
    return KTUNE_OK;
}

void scratch_release(context *context, scratch *scratch)
{
    while (scratch->outgrown_count > 0)
        buffer_release(context, &scratch->outgrown[--scratch->outgrown_count]);
    buffer_release(context, &scratch->buffer);
    free(scratch->outgrown);
    *scratch = (struct scratch){0};
}
