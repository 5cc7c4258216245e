/* A queue with what it takes to measure on it: the tuner's own small kernels, called probes, and a
 * way to empty the caches. */
#pragma once

#include "kernels/engine/call.h"
#include "tuner/measure/data_set.h"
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
    double last_timed, lead_in_us; /* in seconds; and at the device's best clock */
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

/* Random elements of a type; or for type 0, `seed` itself as every word. An element is zero unless
 * a hash of its index and `places`, under the `mask`, is `phase`. */
typedef struct pattern {
    ktune_dtype type;
    data_kind kind;
    uint32_t seed, places, mask, phase;
} pattern;

/* These round up to whole words. The second is for the usual data. */
ktune_status rig_fill_pattern(rig *rig, ktune_buffer buffer, size_t bytes, const pattern *pattern);
ktune_status rig_fill(rig *rig, ktune_buffer buffer, size_t bytes, ktune_dtype type, uint32_t seed);

/* The values that a pattern gives to elements `first`, `first + stride` and so on. */
void pattern_elements(const pattern *pattern, size_t first, size_t stride, size_t count,
                      double *out);
bool pattern_keeps(const pattern *pattern, size_t index);

/* How many bytes push everything else out of the device's caches. */
size_t rig_eviction_bytes(const rig *rig);

typedef ktune_status launcher(void *state);

/* One time by the device's timer, with the caches cold or as they are. It may be invalid. */
ktune_status rig_time(rig *rig, bool cold, launcher *launch, void *state, double *out_us);

static inline bool time_is_valid(double us)
{
    return us > 0 && us < 1e12;
}
