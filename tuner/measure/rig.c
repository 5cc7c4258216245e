#include "tuner/measure/rig.h"

#include "backends/cpu/prelude.h"
#include "backends/support/clock.h"
#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "tuner/measure/probes/random.kc"

_Static_assert(KIND_USUAL == DATA_USUAL && KIND_SPARSE == DATA_SPARSE &&
                   KIND_POSITIVE == DATA_POSITIVE && KIND_NEGATIVE == DATA_NEGATIVE &&
                   KIND_HALVES == DATA_HALVES && KIND_WIDE == DATA_WIDE,
               "the probe numbers the kinds of data as the host does");

extern const kernel *const probe_kernels[];

ktune_status rig_init(rig *rig, queue *queue, struct rig *host, progress *progress)
{
    *rig = (struct rig){.queue = queue, .host = host ? host : rig, .progress = progress};
    program_cache_init(&rig->probes, queue->context);
    program_cache_init(&rig->programs, queue->context);
    return buffer_allocate(queue->context, FOUND_SLOTS * sizeof(uint32_t), &rig->found);
}

void rig_free(rig *rig)
{
    if (!rig->queue)
        return;
    backend_of(rig->queue)->wait(rig->queue);
    program_cache_clear(&rig->probes);
    program_cache_clear(&rig->programs);
    buffer_release(rig->queue->context, &rig->found);
    buffer_release(rig->queue->context, &rig->sweep);
}

ktune_status rig_prepare_probe(rig *rig, const char *name, const shape *sizes, call *out_call)
{
    candidate probe;
    TRY(candidate_default(&probe, kernel_find(probe_kernels, name, 0), rig_target(rig), sizes, NULL,
                          NULL));
    return call_prepare(&probe, &rig->probes, out_call);
}

ktune_status rig_probe(rig *rig, const char *name, const shape *sizes, const ktune_buffer *buffers)
{
    call call;
    TRY(rig_prepare_probe(rig, name, sizes, &call));
    return call_launch(&call, rig->queue, buffers, (ktune_buffer){0});
}

ktune_status rig_fill_pattern(rig *rig, ktune_buffer buffer, size_t bytes, const pattern *pattern)
{
    for (size_t done = 0; done < bytes; done += PROBE_WINDOW) {
        int64_t words = (int64_t)divide_up(min_u64(bytes - done, PROBE_WINDOW), 4);
        shape sizes = {{words, (uint32_t)(done / 4), pattern->type, dtypes[pattern->type].size,
                        pattern->kind, pattern->seed, pattern->places, pattern->mask,
                        pattern->phase}};
        TRY(rig_probe(rig, "fill", &sizes, (ktune_buffer[]){buffer_at(buffer, done)}));
    }
    return KTUNE_OK;
}

ktune_status rig_fill(rig *rig, ktune_buffer buffer, size_t bytes, ktune_dtype type, uint32_t seed)
{
    return rig_fill_pattern(rig, buffer, bytes, &(pattern){type, DATA_USUAL, seed});
}

bool pattern_keeps(const pattern *pattern, size_t index)
{
    return is_kept(pattern->places, pattern->mask, pattern->phase, (uint32_t)index);
}

static inline uint32_t word_at(const pattern *pattern, ktune_dtype type, uint32_t size,
                               size_t index)
{
    return random_word(type, size, pattern->kind, pattern->seed, pattern->places, pattern->mask,
                       pattern->phase, (uint32_t)index);
}

void pattern_elements(const pattern *pattern, size_t first, size_t stride, size_t count,
                      double *out)
{
    ktune_dtype type = pattern->type;
    uint32_t size = dtypes[type].size;
    for (size_t i = 0; type == KTUNE_F32 && i < count; i++)
        out[i] = f32_from_bits(word_at(pattern, KTUNE_F32, 4, first + i * stride));
    for (size_t i = 0; type != KTUNE_F32 && i < count; i++) {
        size_t byte = (first + i * stride) * size;
        uint32_t words[2] = {word_at(pattern, type, size, byte / 4)};
        if (size == 8)
            words[1] = word_at(pattern, type, size, byte / 4 + 1);
        out[i] = dtype_load(type, words, byte % 4 / size);
    }
}

/* Only CUDA tells the size of a GPU's last cache, hence a floor that is twice the usual size. */
size_t rig_eviction_bytes(const rig *rig)
{
    const uint64_t *limits = rig_target(rig)->limits;
    if (rig_target(rig)->is_gpu)
        return min_u64(max_u64(2 * limits[LIMIT_L2_CACHE], 128 * MIB), limits[LIMIT_MEMORY] / 8);
    return min_u64(
        2 * (limits[LIMIT_L3_CACHE] + limits[LIMIT_COMPUTE_UNITS] * limits[LIMIT_L2_CACHE]), GIB);
}

static ktune_status evict(rig *rig)
{
    size_t bytes = rig_eviction_bytes(rig);
    if (!rig->sweep.handle) {
        TRY(buffer_allocate(rig->queue->context, bytes, &rig->sweep));
        TRY(rig_fill(rig, rig->sweep, bytes, KTUNE_F32, 1));
    }
    for (size_t done = 0; done < bytes; done += 128 * MIB) {
        shape sizes = {{(int64_t)min_u64(bytes - done, 128 * MIB) / 4}};
        TRY(rig_probe(rig, "sweep", &sizes,
                      (ktune_buffer[]){buffer_at(rig->sweep, done), rig->found}));
    }
    return KTUNE_OK;
}

/* Work that touches no memory. The host gets ahead, so that its own delays aren't timed. The longer
 * form, about a millisecond, keeps the GPU too busy to lower its clock. */
static ktune_status lead_in(rig *rig)
{
    shape sizes = {{backend_of(rig->queue)->slows_when_idle ? 7000 : 1000, 1}};
    return rig_probe(rig, "multiply", &sizes, &rig->found);
}

/* After a pause the clock may be a sixth of its best, and takes a while to rise. */
static ktune_status raise_clock(rig *rig)
{
    const double pause = 0.05, patience = 2, near = 1.25;
    const backend *backend = backend_of(rig->queue);
    double began = seconds_now(), us = 0;
    for (bool is_slow = began - rig->last_timed > pause; is_slow;) {
        TRY(backend->start_timer(rig->queue));
        TRY(lead_in(rig));
        TRY(backend->stop_timer(rig->queue, &us));
        is_slow =
            rig->lead_in_us > 0 && us > near * rig->lead_in_us && seconds_now() < began + patience;
    }
    /* A clock that would not rise is the best from now on. */
    if (time_is_valid(us) && (us < rig->lead_in_us || us > near * rig->lead_in_us))
        rig->lead_in_us = us;
    return KTUNE_OK;
}

ktune_status rig_time(rig *rig, bool cold, launcher *launch, void *state, double *out_us)
{
    const backend *backend = backend_of(rig->queue);
    if (rig_target(rig)->is_gpu) {
        if (backend->slows_when_idle)
            TRY(raise_clock(rig));
        if (cold)
            TRY(evict(rig));
        TRY(lead_in(rig));
    } else {
        TRY(backend->wait(rig->queue));
        if (cold)
            TRY(evict(rig->host));
    }
    progress_begin(rig->progress, STEP_LAUNCH);
    TRY(backend->start_timer(rig->queue));
    TRY(launch(state));
    TRY(backend->stop_timer(rig->queue, out_us));
    rig->last_timed = seconds_now();
    return KTUNE_OK;
}
