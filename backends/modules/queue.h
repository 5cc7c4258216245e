/* Streams, with their memory, their recordings and their timers. */
#pragma once

#include "backends/modules/driver.h"

typedef struct module_queue {
    queue base;
    void *stream, *start, *stop;
    void *graph, *executable; /* of a recording that has ended */
    bool is_capturing;
} module_queue;

ktune_status module_open_queue(queue *base);
void module_close_queue(queue *base);
void *module_stream(queue *queue);
ktune_status module_allocate(context *context, size_t bytes, void **out_handle);
void module_release(context *context, void *handle);
ktune_status module_flush(queue *queue);
ktune_status module_wait(queue *queue);
ktune_status module_write(queue *queue, ktune_buffer to, const void *from, size_t bytes);
ktune_status module_read(queue *queue, void *to, ktune_buffer from, size_t bytes);
ktune_status module_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes);
ktune_status module_end_recording(queue *base);
ktune_status module_launch_recording(queue *on, queue *recording);
ktune_status module_start_timer(queue *base);
ktune_status module_stop_timer(queue *base, double *out_us);
