/* A device buffer that belongs to a queue, and grows as its calls need. */
#pragma once

#include "backends/backend.h"

typedef struct scratch {
    ktune_buffer buffer;
    size_t bytes;
    /* Earlier buffers of a queue that is wrapped or captures. The caller may have recorded work
     * that uses them, as in a CUDA graph, and may run that at any time. */
    ktune_buffer *outgrown;
    size_t outgrown_count;
} scratch;

/* Growing loses the contents. */
ktune_status scratch_reserve(queue *queue, scratch *scratch, size_t bytes);
void scratch_release(context *context, scratch *scratch);
