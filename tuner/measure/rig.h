/* A queue with what it takes to measure on it: the tuner's own small kernels, called probes, and a
 * way to empty the caches. */
#pragma once

#include "kernels/call.h"
#include "tuner/measure/progress.h"

/* A probe works on at most this much at once, which any Vulkan device can bind four times over. */
#define PROBE_WINDOW ((size_t)32 << 20)
enum { FOUND_SLOTS = 4096 };

typedef struct rig {
    queue *queue;
    struct rig *host; /* on the cpu backend; perhaps this rig itself */
    progress *progress;
    program_cache probes, programs;
    ktune_buffer found, sweep;
} rig;

ktune_status rig_init(rig *rig, queue *queue, struct rig *host, progress *progress);
void rig_free(rig *rig);

static inline const target *rig_target(const rig *rig)
{
    return &rig->queue->context->target;
}

/* `sizes` are in the order of the probe's manifest. */
ktune_status rig_prepare_probe(rig *rig, const char *name, const shape *sizes, call *out_call);
ktune_status rig_probe(rig *rig, const char *name, const shape *sizes, const ktune_buffer *buffers);

/* With random elements of a type, or for type 0 with `seed` as a word. Rounds up to whole words. */
ktune_status rig_fill(rig *rig, ktune_buffer buffer, size_t bytes, ktune_dtype type, uint32_t seed);

/* The value that rig_fill gives to elements `first`, `first + stride` and so on. */
void random_elements(ktune_dtype type, uint32_t seed, size_t first, size_t stride, size_t count,
                     double *out);

/* How many bytes push everything else out of the device's caches. */
size_t rig_eviction_bytes(const rig *rig);

typedef ktune_status launcher(void *state);

/* One time by the device's timer, with the caches cold or as they are. It may be invalid. */
ktune_status rig_time(rig *rig, bool cold, launcher *launch, void *state, double *out_us);

static inline bool time_is_valid(double us)
{
    return us > 0 && us < 1e12;
}
