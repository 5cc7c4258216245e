/* What the database knows of one kernel on one target: the times of configs at shapes. */
#pragma once

#include "kernels/engine/kernel.h"
#include "tuner/store/store.h"

typedef struct timing {
    uint64_t config; /* an index in the configs */
    double us;
} timing;

typedef struct timed_shape {
    shape shape;
    const char *text;
    double weight, best_us;
    double default_us; /* in the final, or 0 */
    timing winner;     /* its time is the final's, or 0 if none was held */
    timing *times;     /* of the configs that work here, in their order */
    size_t count;
} timed_shape;

typedef struct timed_config {
    entrant entrant;
    const char *text;
    uint64_t key, hash; /* of its text; and of its variant when it was last timed */
    const char *guard;  /* where it may serve untuned shapes, as runtime/guard.h has it; or NULL */
    bool faulty; /* it failed at some shape, and so is trusted at none where it was not checked */
    bool wrong;  /* and did so in a way that other devices might share, with no error to tell */
    /* It awaits the check at edge shapes. One that only an older checker has run serves meanwhile.
     */
    bool is_unchecked;
} timed_config;

typedef struct timings {
    const kernel *kernel;
    const target *target;
    timed_shape *shapes; /* those at which something works */
    timed_config *configs;
    size_t shape_count, config_count;
    size_t stale_count; /* of trials whose variant is no longer the kernel's */
    bool has_aged;
    bool is_hopeful; /* unchecked configs count as if they had passed */
} timings;

static inline bool may_serve_untuned(const timings *timings, const timed_config *config)
{
    return !config->faulty && (timings->is_hopeful || !config->is_unchecked);
}

/* Takes the trials whose configs are legal. `cache` is a cache_state's name, or NULL for any. Those
 * of a built-in kernel from before it changed are aged. Free the timings after a failure too. */
ktune_status timings_load(store *store, int64_t target_id, const target *target,
                          const kernel *kernel, const char *cache, bool with_aged,
                          timings *out_timings);
void timings_free(timings *timings);

/* Makes faulty each config that was wrong in the others, which are of the same kernel. */
void timings_distrust(timings *timings, const struct timings *others);

/* Infinite if that config has no time there. */
double timed_shape_us(const timed_shape *shape, size_t config);
