#include "tuner/select/anywhere.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "kernels/candidate.h"
#include "tuner/support/memory.h"

typedef struct record {
    const timed_config *config;
    size_t shapes; /* at which it has a time */
    double worst_loss;
    bool faulty;
    uint64_t threads, shared_bytes;
    uint32_t features;
} record;

static void note_needs(const timings *timings, const shape *shape, record *record)
{
    candidate candidate;
    candidate_enter(&candidate, timings->kernel, timings->target, shape, &record->config->entrant,
                    NULL);
    const variant *variant = candidate.variant;
    record->features = variant->features;
    for (const launch_spec *launch = variant->launches;
         launch < variant->launches + variant->launch_count; launch++) {
        launch_grid grid = {0};
        uint64_t bytes = 0;
        candidate_grid(&candidate, launch, &grid);
        candidate_shared_memory(&candidate, launch, &bytes);
        record->threads = max_u64(record->threads, (uint64_t)grid.workgroup[0] * grid.workgroup[1] *
                                                       grid.workgroup[2]);
        record->shared_bytes = max_u64(record->shared_bytes, bytes);
    }
}

static void take_records(const timings *timings, record *out_records)
{
    for (size_t c = 0; c < timings->config_count; c++)
        out_records[c] =
            (record){.config = &timings->configs[c], .faulty = timings->configs[c].faulty};
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++) {
        for (const timing *time = shape->times; time < shape->times + shape->count; time++) {
            record *record = &out_records[time->config];
            if (record->shapes++ == 0)
                note_needs(timings, &shape->shape, record);
            record->worst_loss = fmax(record->worst_loss, time->us / shape->best_us);
        }
    }
}

static int by_key(const void *a, const void *b)
{
    uint64_t first = ((const record *)a)->config->key, second = ((const record *)b)->config->key;
    return (first > second) - (first < second);
}

/* Where a config has no time its loss is unknown, and so taken to be worse than any. */
static int safest_first(const void *a, const void *b)
{
    const record *first = a, *second = b;
    if (first->shapes != second->shapes)
        return first->shapes > second->shapes ? -1 : 1;
    return first->worst_loss == second->worst_loss  ? by_key(a, b)
           : first->worst_loss < second->worst_loss ? -1
                                                    : 1;
}

static size_t merge_devices(record *records, size_t count)
{
    size_t merged = 0;
    qsort(records, count, sizeof *records, by_key);
    for (size_t i = 0; i < count; i++) {
        if (merged == 0 || by_key(&records[merged - 1], &records[i]) != 0) {
            records[merged++] = records[i];
            continue;
        }
        record *sum = &records[merged - 1];
        sum->shapes += records[i].shapes;
        sum->worst_loss = fmax(sum->worst_loss, records[i].worst_loss);
        sum->faulty |= records[i].faulty;
        sum->threads = max_u64(sum->threads, records[i].threads);
        sum->shared_bytes = max_u64(sum->shared_bytes, records[i].shared_bytes);
        sum->features |= records[i].features;
    }
    return merged;
}

static bool asks_no_more(const record *a, const record *b)
{
    return a->threads <= b->threads && a->shared_bytes <= b->shared_bytes &&
           !(a->features & ~b->features);
}

size_t anywhere_ladder(const timings *const *all, size_t count,
                       const timed_config *out_rungs[MAX_RUNGS])
{
    size_t total = 0, rungs = 0;
    for (size_t i = 0; i < count; i++)
        total += all[i]->config_count;
    record *records = must(calloc(total + 1, sizeof *records));
    for (size_t i = 0, done = 0; i < count; done += all[i++]->config_count)
        take_records(all[i], records + done);
    total = merge_devices(records, total);
    qsort(records, total, sizeof *records, safest_first);
    for (size_t i = 0; i < total && rungs < MAX_RUNGS; i++) {
        record next = records[i];
        bool useful = next.shapes > 0 && !next.faulty &&
                      !variant_vendor(&all[0]->kernel->variants[next.config->entrant.variant]);
        for (size_t r = 0; r < rungs; r++)
            useful &= !asks_no_more(&records[r], &next);
        if (useful) {
            records[rungs] = next;
            out_rungs[rungs++] = next.config;
        }
    }
    free(records);
    return rungs;
}
