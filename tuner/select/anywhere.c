#include "tuner/select/anywhere.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "kernels/engine/candidate.h"
#include "kernels/engine/pairs.h"
#include "tuner/support/memory.h"

typedef struct record {
    const timed_config *config;
    size_t shapes; /* at which it has a time */
    double worst_loss;
    bool faulty, is_checked, has_guard;
    uint64_t threads, shared_bytes;
    uint32_t features;
    uint32_t
        refused; /* a bit for each probe at which it breaks a constraint, and one for a guard */
} record;

/* Awkward calls, near those that were tuned. */
typedef struct probes {
    candidate candidates[31];
    size_t count;
} probes;

static bool is_free(const size_spec *size)
{
    return !size->fallback && !size->is_flag;
}

static void add_probe(const timings *timings, shape shape, uint8_t alignment, probes *probes)
{
    const kernel *kernel = timings->kernel;
    uint8_t alignments[MAX_ARGS];
    memset(alignments, alignment, sizeof alignments);
    for (size_t i = 0; i < kernel->size_count; i++)
        if (kernel->sizes[i].fallback && !kernel->sizes[i].is_flag)
            shape.sizes[i] = NOT_SET;
    if (probes->count == COUNT_OF(probes->candidates) || shape_complete(kernel, &shape) != KTUNE_OK)
        return;
    candidate *probe = &probes->candidates[probes->count++];
    candidate_init(probe, kernel, kernel->variants, timings->target, &shape);
    candidate_align(probe, alignments);
}

static void add_probes(const timings *timings, const shape *tuned, probes *probes)
{
    shape ones = *tuned;
    add_probe(timings, *tuned, FULL_ALIGNMENT, probes);
    add_probe(timings, *tuned, 1, probes);
    for (size_t i = 0; i < timings->kernel->size_count; i++) {
        if (!is_free(&timings->kernel->sizes[i]))
            continue;
        shape odd = *tuned;
        odd.sizes[i]++;
        ones.sizes[i] = 1;
        add_probe(timings, odd, FULL_ALIGNMENT, probes);
    }
    add_probe(timings, ones, FULL_ALIGNMENT, probes);
}

static void note_refusals(probes *probes, record *record)
{
    const entrant *entrant = &record->config->entrant;
    record->refused = (uint32_t)record->has_guard << COUNT_OF(probes->candidates);
    for (size_t i = 0; i < probes->count; i++) {
        candidate *probe = &probes->candidates[i];
        kt_tiling tiling;
        probe->variant = &probe->kernel->variants[entrant->variant];
        candidate_choose(probe, &entrant->config);
        record->refused |= (uint32_t)!candidate_tiling(probe, &tiling) << i;
    }
}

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
        out_records[c] = (record){.config = &timings->configs[c],
                                  .faulty = timings->configs[c].faulty,
                                  .is_checked = may_serve_untuned(timings, &timings->configs[c]),
                                  .has_guard = timings->configs[c].guard};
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
        sum->is_checked |= records[i].is_checked;
        sum->has_guard |= records[i].has_guard;
        sum->threads = max_u64(sum->threads, records[i].threads);
        sum->shared_bytes = max_u64(sum->shared_bytes, records[i].shared_bytes);
        sum->features |= records[i].features;
    }
    return merged;
}

static bool asks_no_more(const record *a, const record *b)
{
    return a->threads <= b->threads && a->shared_bytes <= b->shared_bytes &&
           !(a->features & ~b->features) && !(a->refused & ~b->refused);
}

const char *guards_everywhere(const timings *const *all, size_t count, uint64_t key)
{
    const char *guards = NULL;
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < all[i]->config_count; c++) {
            const char *own = all[i]->configs[c].guard;
            if (all[i]->configs[c].key == key && own && (!guards || strcmp(guards, own) != 0))
                guards = guards ? keep_format("%s %s", guards, own) : own;
        }
    }
    return guards;
}

size_t anywhere_ladder(const timings *const *all, size_t count, timed_config out_rungs[MAX_RUNGS])
{
    size_t total = 0, rungs = 0;
    for (size_t i = 0; i < count; i++)
        total += all[i]->config_count;
    record *records = must(calloc(total + 1, sizeof *records));
    for (size_t i = 0, done = 0; i < count; done += all[i++]->config_count)
        take_records(all[i], records + done);
    total = merge_devices(records, total);
    qsort(records, total, sizeof *records, safest_first);
    probes *probes = must(calloc(1, sizeof *probes));
    add_probes(all[0], &all[0]->shapes[0].shape, probes);
    add_probes(all[0], &all[0]->shapes[all[0]->shape_count - 1].shape, probes);
    for (size_t i = 0; i < total; i++) {
        record next = records[i];
        bool useful = next.shapes > 0 && !next.faulty && next.is_checked &&
                      !variant_vendor(&all[0]->kernel->variants[next.config->entrant.variant]);
        note_refusals(probes, &next);
        for (size_t r = 0; r < rungs; r++)
            useful &= !asks_no_more(&records[r], &next);
        /* A full ladder still goes down. */
        rungs -= useful && rungs == MAX_RUNGS && asks_no_more(&next, &records[rungs - 1]);
        if (useful && rungs < MAX_RUNGS) {
            records[rungs] = next;
            out_rungs[rungs] = *next.config;
            out_rungs[rungs++].guard = guards_everywhere(all, count, next.config->key);
        }
    }
    free(probes);
    free(records);
    return rungs;
}
