/* WebGPU moves only whole words, and never within one buffer. Other transfers take a detour. */
#include "backends/webgpu/queue.h"

#include <string.h>

#include "backends/support/numbers.h"

enum { WORD = 4, TIMESTAMP_QUERIES = 2, MAP_FOR_READING = 1 };
enum { START_QUERY, END_QUERY, QUERIES };
#define MOST_STAGED (64 * MIB)
#define MOST_READ (8 * MIB)

static webgpu_context *context_of(const queue *queue)
{
    return (webgpu_context *)queue->context;
}

ktune_status webgpu_open_queue(queue *base)
{
    return webgpu_make_buffer(context_of(base), USE_UNIFORM | USE_COPY_TO, QUEUE_UNIFORM_BYTES,
                              &((webgpu_queue *)base)->uniforms);
}

void webgpu_close_queue(queue *base)
{
    webgpu_queue *queue = (webgpu_queue *)base;
    webgpu_wait(base);
    if (queue->uniforms)
        wgpu.BufferRelease(queue->uniforms);
    if (queue->staging)
        wgpu.BufferRelease(queue->staging);
    if (queue->stamps)
        wgpu.BufferRelease(queue->stamps);
    if (queue->queries)
        wgpu.QuerySetRelease(queue->queries);
}

/* A device has only one queue. */
ktune_status webgpu_wrap(queue *queue, void *native)
{
    (void)native;
    return queue->context->native.device
               ? KTUNE_OK
               : fail(KTUNE_INVALID,
                      "the queue is of another device; give that one to ktune_open_native");
}

static void end_pass(webgpu_queue *queue)
{
    if (queue->pass) {
        wgpu.ComputePassEncoderEnd(queue->pass);
        wgpu.ComputePassEncoderRelease(queue->pass);
    }
    queue->pass = NULL;
}

/* Outside of any pass. */
static void *encoder_of(webgpu_queue *queue)
{
    end_pass(queue);
    if (!queue->encoder)
        queue->encoder = wgpu.DeviceCreateCommandEncoder(context_of(&queue->base)->device, NULL);
    return queue->encoder;
}

/* Only a pass can write a timestamp. While the timer runs, each one's end is the latest. */
static void begin_pass(webgpu_queue *queue, uint32_t start_query)
{
    wgpu_stamps stamps = {queue->queries, start_query, END_QUERY};
    queue->pass = wgpu.CommandEncoderBeginComputePass(
        encoder_of(queue), &(wgpu_pass_desc){.stamps = queue->is_timing ? &stamps : NULL});
}

void *webgpu_pass(webgpu_queue *queue)
{
    if (!queue->pass)
        begin_pass(queue, UINT32_MAX);
    return queue->pass;
}

ktune_status webgpu_flush(queue *base)
{
    webgpu_queue *queue = (webgpu_queue *)base;
    webgpu_context *context = context_of(base);
    if (!queue->encoder)
        return KTUNE_OK;
    webgpu_watch(context);
    void *commands = wgpu.CommandEncoderFinish(encoder_of(queue), NULL);
    if (queue->uniform_bytes > 0)
        wgpu.QueueWriteBuffer(context->queue, queue->uniforms, 0, queue->scalars,
                              queue->uniform_bytes);
    ktune_status status = webgpu_verdict(context, KTUNE_INVALID);
    if (status == KTUNE_OK)
        wgpu.QueueSubmit(context->queue, 1, &commands);
    wgpu.CommandBufferRelease(commands);
    wgpu.CommandEncoderRelease(queue->encoder);
    queue->encoder = NULL;
    queue->uniform_bytes = 0;
    return status;
}

ktune_status webgpu_wait(queue *queue)
{
    TRY(webgpu_flush(queue));
    wgpu.DevicePoll(context_of(queue)->device, true, NULL);
    return KTUNE_OK;
}

static ktune_status copy_words(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    webgpu_watch(context_of(queue));
    wgpu.CommandEncoderCopyBufferToBuffer(encoder_of((webgpu_queue *)queue), from.handle,
                                          from.offset, to.handle, to.offset, bytes);
    TRY(webgpu_verdict(context_of(queue), KTUNE_INVALID));
    return queue->is_wrapped ? webgpu_flush(queue) : KTUNE_OK;
}

static void hear_mapping(uint32_t status, wgpu_text message, void *outcome, void *unused)
{
    (void)message, (void)unused;
    *(_Atomic uint32_t *)outcome = status;
}

static ktune_status read_staged(queue *queue, void *staging, void *to, ktune_buffer from,
                                size_t bytes)
{
    size_t skew = from.offset % WORD, whole = round_up(skew + bytes, WORD);
    _Atomic uint32_t outcome = 0; /* another thread's poll may be the one that calls back */
    TRY(copy_words(queue, (ktune_buffer){staging}, (ktune_buffer){from.handle, from.offset - skew},
                   whole));
    TRY(webgpu_flush(queue));
    wgpu.BufferMapAsync(
        staging, MAP_FOR_READING, 0, whole,
        (wgpu_callback){NULL, WHENEVER_READY, (void (*)(void))hear_mapping, (void *)&outcome});
    while (!outcome)
        wgpu.DevicePoll(context_of(queue)->device, true, NULL);
    if (outcome != WEBGPU_SUCCESS)
        return fail(KTUNE_DEVICE_LOST, "WebGPU could not map a buffer");
    memcpy(to, (const char *)wgpu.BufferGetConstMappedRange(staging, 0, whole) + skew, bytes);
    wgpu.BufferUnmap(staging);
    return KTUNE_OK;
}

/* The staging buffer stays, since memory that the host can map is slow to get. */
ktune_status webgpu_read(queue *base, void *to, ktune_buffer from, size_t bytes)
{
    webgpu_queue *queue = (webgpu_queue *)base;
    if (!queue->staging)
        TRY(webgpu_make_buffer(context_of(base), USE_MAP_READ | USE_COPY_TO, MOST_READ + WORD,
                               &queue->staging));
    for (size_t done = 0; done < bytes; done += MOST_READ)
        TRY(read_staged(base, queue->staging, (char *)to + done, buffer_at(from, done),
                        min_u64(bytes - done, MOST_READ)));
    return KTUNE_OK;
}

static ktune_status write_words(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    webgpu_context *context = context_of(queue);
    TRY(webgpu_flush(queue));
    webgpu_watch(context);
    wgpu.QueueWriteBuffer(context->queue, to.handle, to.offset, from, bytes);
    encoder_of((webgpu_queue *)queue); /* so that the next flush submits it */
    return webgpu_verdict(context, KTUNE_INVALID);
}

ktune_status webgpu_write(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    for (size_t done = 0, count; done < bytes; done += count) {
        ktune_buffer place = buffer_at(to, done);
        size_t skew = place.offset % WORD;
        if (skew == 0 && bytes - done >= WORD) {
            count = min_u64((bytes - done) / WORD * WORD, MOST_STAGED);
            TRY(write_words(queue, place, (const char *)from + done, count));
            continue;
        }
        char word[WORD];
        count = min_u64(WORD - skew, bytes - done);
        place.offset -= skew;
        TRY(webgpu_read(queue, word, place, WORD));
        memcpy(word + skew, (const char *)from + done, count);
        TRY(write_words(queue, place, word, WORD));
    }
    return webgpu_wait(queue);
}

static ktune_status copy_through_host(queue *queue, ktune_buffer to, ktune_buffer from,
                                      size_t bytes)
{
    blob passing;
    TRY(blob_allocate(bytes, &passing));
    ktune_status status = webgpu_read(queue, passing.data, from, bytes);
    if (status == KTUNE_OK)
        status = webgpu_write(queue, to, passing.data, bytes);
    blob_free(&passing);
    return status;
}

ktune_status webgpu_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    size_t whole = (to.offset | from.offset) % WORD ? 0 : bytes / WORD * WORD;
    if (whole < bytes)
        TRY(copy_through_host(queue, buffer_at(to, whole), buffer_at(from, whole), bytes - whole));
    if (whole == 0 || to.handle != from.handle)
        return whole ? copy_words(queue, to, from, whole) : KTUNE_OK;
    ktune_buffer passing = {0};
    TRY(webgpu_make_buffer(context_of(queue), USE_COPY_FROM | USE_COPY_TO, whole, &passing.handle));
    ktune_status status = copy_words(queue, passing, from, whole);
    if (status == KTUNE_OK)
        status = copy_words(queue, to, passing, whole);
    wgpu.BufferRelease(passing.handle);
    return status;
}

ktune_status webgpu_start_timer(queue *base)
{
    webgpu_queue *queue = (webgpu_queue *)base;
    if (!wgpu.DeviceHasFeature(context_of(base)->device, HAS_TIMESTAMPS))
        return fail(KTUNE_UNSUPPORTED, "the WebGPU device has no timestamps");
    if (!queue->stamps)
        TRY(webgpu_make_buffer(context_of(base), USE_QUERIES | USE_COPY_FROM,
                               sizeof(uint64_t[QUERIES]), &queue->stamps));
    TRY(webgpu_flush(base));
    webgpu_watch(context_of(base));
    if (!queue->queries)
        queue->queries = wgpu.DeviceCreateQuerySet(
            context_of(base)->device,
            &(wgpu_queries_desc){.type = TIMESTAMP_QUERIES, .count = QUERIES});
    queue->is_timing = true;
    begin_pass(queue, START_QUERY);
    return webgpu_verdict(context_of(base), KTUNE_DRIVER_ERROR);
}

ktune_status webgpu_stop_timer(queue *base, double *out_us)
{
    webgpu_queue *queue = (webgpu_queue *)base;
    uint64_t ticks[QUERIES];
    webgpu_watch(context_of(base));
    webgpu_pass(queue);
    queue->is_timing = false;
    wgpu.CommandEncoderResolveQuerySet(encoder_of(queue), queue->queries, 0, QUERIES, queue->stamps,
                                       0);
    TRY(webgpu_verdict(context_of(base), KTUNE_DRIVER_ERROR));
    TRY(webgpu_read(base, ticks, (ktune_buffer){queue->stamps}, sizeof ticks));
    *out_us = (double)(ticks[END_QUERY] - ticks[START_QUERY]) *
              wgpu.QueueGetTimestampPeriod(context_of(base)->queue) / 1e3;
    return KTUNE_OK;
}
