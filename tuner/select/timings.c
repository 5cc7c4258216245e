#include "tuner/select/timings.h"

#include <math.h>
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "kernels/engine/candidate.h"
#include "kernels/engine/pairs.h"
#include "tuner/store/records.h"
#include "tuner/support/memory.h"

enum {
    TIME = 2,
    HASH,
    FAULTY,
    WRONG,
    FINAL_TIME,
    CHECKER,
    DEFAULT_TIME,
    SPREAD
};                             /* of timings_of_problem */
enum { REACH = 2, GUARD = 4 }; /* and of verdicts_of_kernel */

/* Finds the configs by their key. A place holds an index plus one. */
typedef struct config_index {
    size_t *places, capacity;
} config_index;

static size_t *place_of(const config_index *index, const timings *timings, uint64_t key)
{
    size_t place = key % index->capacity;
    while (index->places[place] && timings->configs[index->places[place] - 1].key != key)
        place = (place + 1) % index->capacity;
    return &index->places[place];
}

static void make_room(config_index *index, const timings *timings)
{
    if (2 * timings->config_count < index->capacity)
        return;
    free(index->places);
    index->capacity = 4 * timings->config_count + 61;
    index->places = must(calloc(index->capacity, sizeof *index->places));
    for (size_t i = 0; i < timings->config_count; i++)
        *place_of(index, timings, timings->configs[i].key) = i + 1;
}

/* NULL if the row's config is not one of the kernel's as it is now. */
static timed_config *config_of_row(config_index *index, timings *timings, sqlite3_stmt *row)
{
    const variant *variant = variant_find(timings->kernel, column_text(row, 0));
    uint64_t hash = strtoull(column_text(row, HASH), NULL, 16);
    if (!variant || (variant->hash != hash && !timings->has_aged)) {
        timings->stale_count++;
        return NULL;
    }
    timed_config fresh = {.key = hash_text(hash_text(0, variant->name), column_text(row, 1)),
                          .hash = hash};
    make_room(index, timings);
    size_t *place = place_of(index, timings, fresh.key);
    if (!*place) {
        if (!column_entrant(row, timings->kernel, &fresh.entrant))
            return NULL;
        fresh.text = keep_format("%s", column_text(row, 1));
        *place = 1 + APPEND(timings->configs, timings->config_count, fresh);
    }
    if (hash == variant->hash)
        timings->configs[*place - 1].hash = hash;
    return &timings->configs[*place - 1];
}

static bool has_time(const timed_shape *shape, size_t config)
{
    for (size_t i = 0; i < shape->count; i++)
        if (shape->times[i].config == config)
            return true;
    return false;
}

/* The final found nothing faster, so a trial that was may have been lucky, by as much as the noise.
 */
static void favour_winner(timed_shape *shape, double noise)
{
    for (timing *time = shape->times; shape->winner.us > 0 && time < shape->times + shape->count;
         time++) {
        if (time->config == shape->winner.config) {
            time->us = fmax(0.999 * shape->best_us, time->us / (1 + noise));
            shape->best_us = fmin(shape->best_us, time->us);
        }
    }
}

static void load_times(store *store, int64_t problem, config_index *index, timings *timings,
                       timed_shape *shape)
{
    double spreads[2] = {0}; /* relative, of the winner's trial and of the fastest */
    for (sqlite3_stmt *row =
             store_query(store, "timings_of_problem", problem, (int64_t)timings->has_aged);
         store_next(store, row);) {
        timed_config *config = config_of_row(index, timings, row);
        if (!config)
            continue;
        timing timing = {(size_t)(config - timings->configs), column_time(row, TIME)};
        candidate candidate;
        uint64_t hash = strtoull(column_text(row, HASH), NULL, 16);
        bool is_current = hash == timings->kernel->variants[config->entrant.variant].hash;
        config->faulty |= hash == config->hash && sqlite3_column_int(row, FAULTY);
        config->wrong |= is_current && sqlite3_column_int(row, WRONG);
        config->is_unchecked |= is_current && sqlite3_column_int(row, CHECKER) > 0;
        if (!isfinite(timing.us) ||
            candidate_enter(&candidate, timings->kernel, timings->target, &shape->shape,
                            &config->entrant, NULL) != KTUNE_OK)
            continue;
        if (isfinite(column_time(row, FINAL_TIME))) {
            shape->winner = (struct timing){timing.config, column_time(row, FINAL_TIME)};
            shape->default_us = sqlite3_column_double(row, DEFAULT_TIME);
        }
        if (!is_current && has_time(shape, timing.config))
            continue;
        if (timing.us < shape->best_us || isfinite(column_time(row, FINAL_TIME)))
            spreads[timing.us < shape->best_us] = sqlite3_column_double(row, SPREAD);
        shape->best_us = fmin(shape->best_us, timing.us);
        APPEND(shape->times, shape->count, timing);
    }
    if (shape->count > 0)
        qsort(shape->times, shape->count, sizeof *shape->times, by_first_u64);
    favour_winner(shape, 0.01 + 3 * (spreads[0] + spreads[1]));
}

/* A vendor's library is its maker's to check. */
static void load_verdicts(store *store, int64_t target_id, config_index *index, timings *timings)
{
    const kernel *kernel = timings->kernel;
    for (size_t i = 0; i < timings->config_count; i++)
        timings->configs[i].is_unchecked &=
            !variant_vendor(&kernel->variants[timings->configs[i].entrant.variant]);
    for (sqlite3_stmt *row = store_query(store, "verdicts_of_kernel", target_id, kernel->name,
                                         dtypes[kernel->dtype].name);
         store_next(store, row);) {
        timed_config *config = config_of_row(index, timings, row);
        reach reach = reach_named(column_text(row, REACH));
        if (!config)
            continue;
        config->is_unchecked = false;
        config->guard = reach == REACH_GUARDED ? keep_format("%s", column_text(row, GUARD)) : NULL;
        config->faulty |= reach >= REACH_TUNED;
        config->wrong |= reach >= REACH_TUNED;
    }
}

ktune_status timings_load(store *store, int64_t target_id, const target *target,
                          const kernel *kernel, const char *cache, bool with_aged,
                          timings *out_timings)
{
    config_index index = {0};
    *out_timings =
        (timings){.kernel = kernel, .target = target, .has_aged = with_aged && !kernel->path};
    for (sqlite3_stmt *row = store_query(store, "timed_shapes", target_id, kernel->name,
                                         dtypes[kernel->dtype].name, cache);
         store_next(store, row);) {
        timed_shape shape = {.text = keep_format("%s", column_text(row, 1)),
                             .weight = sqlite3_column_double(row, 2),
                             .best_us = INFINITY};
        if (shape_parse(kernel, shape.text, &shape.shape) == KTUNE_OK)
            load_times(store, sqlite3_column_int64(row, 0), &index, out_timings, &shape);
        if (shape.count > 0)
            APPEND(out_timings->shapes, out_timings->shape_count, shape);
    }
    load_verdicts(store, target_id, &index, out_timings);
    free(index.places);
    return store_status(store);
}

void timings_free(timings *timings)
{
    for (size_t i = 0; i < timings->shape_count; i++)
        free(timings->shapes[i].times);
    free(timings->shapes);
    free(timings->configs);
}

void timings_distrust(timings *timings, const struct timings *others)
{
    for (size_t o = 0; o < others->config_count; o++)
        for (size_t c = 0; others->configs[o].wrong && c < timings->config_count; c++)
            timings->configs[c].faulty |= timings->configs[c].key == others->configs[o].key;
}

double timed_shape_us(const timed_shape *shape, size_t config)
{
    const timing *found =
        bsearch(&(timing){config}, shape->times, shape->count, sizeof *found, by_first_u64);
    return found ? found->us : INFINITY;
}
