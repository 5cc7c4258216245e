/* A queue gathers commands in an encoder, and their scalars beside it, until it is flushed. */
#pragma once

#include "backends/webgpu/driver.h"

enum { QUEUE_UNIFORM_BYTES = 256 * BINDING_ALIGNMENT };

typedef struct webgpu_queue {
    queue base;
    void *encoder, *pass; /* or NULL */
    void *uniforms, *staging, *queries, *stamps;
    size_t uniform_bytes;
    char scalars[QUEUE_UNIFORM_BYTES];
    bool is_timing;
} webgpu_queue;

ktune_status webgpu_open_queue(queue *queue);
void webgpu_close_queue(queue *queue);
ktune_status webgpu_wrap(queue *queue, void *native);
ktune_status webgpu_write(queue *queue, ktune_buffer to, const void *from, size_t bytes);
ktune_status webgpu_read(queue *queue, void *to, ktune_buffer from, size_t bytes);
ktune_status webgpu_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes);
ktune_status webgpu_flush(queue *queue);
ktune_status webgpu_wait(queue *queue);
ktune_status webgpu_start_timer(queue *queue);
ktune_status webgpu_stop_timer(queue *queue, double *out_us);

/* The open compute pass. Call it while errors are watched for. */
void *webgpu_pass(webgpu_queue *queue);
