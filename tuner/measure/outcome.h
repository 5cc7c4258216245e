/* What became of a trial. */
#pragma once

#include "kernels/engine/kernel.h"
#include "kernels/engine/pairs.h"

typedef enum trial_status {
    TRIAL_OK,
    TRIAL_WRONG,
    TRIAL_OVER_LIMIT,
    TRIAL_COMPILE_ERROR,
    TRIAL_LAUNCH_ERROR,
    TRIAL_CRASHED,
    TRIAL_TIMEOUT,
    TRIAL_STATUSES
} trial_status;

static inline const char *trial_status_name(trial_status status)
{
    static const char *const names[TRIAL_STATUSES] = {
        "ok", "wrong", "over_limit", "compile_error", "launch_error", "crashed", "timeout"};
    return names[status];
}

/* Stored with each verdict. Raise it when the checks become stricter, and winners are checked anew.
 */
enum { CHECKER_VERSION = 2 };

typedef struct outcome {
    trial_status status;
    bool taints;      /* the worker, whose memory or driver can no longer be trusted */
    bool varies;      /* a wrong result is not the same at every launch, as with a race */
    bool is_machines; /* the failure is not the config's own: a kill, or a lack of memory or disk */
    double time_us, spread_us;
    size_t samples;
    char detail[MAX_MESSAGE];
} outcome;

/* How often a check launches a config: at least `least` times, and up to `most` within `seconds`.
 */
typedef struct repeats {
    uint32_t least, most;
    double seconds;
    bool is_fenced; /* a host kernel also runs against memory that faults */
} repeats;

enum { MAX_FINALISTS = 12 };
#define ENERGY_SECONDS 1.8 /* that each finalist adds to a final by energy */

/* Indices are in `entrants`, and NOT_SET where that config is missing or does not work. */
typedef struct final {
    entrant entrants[MAX_FINALISTS];
    int count, default_index, holder_index;
    double seconds; /* for timing */
    bool by_energy;
} final;

typedef struct final_result {
    int winner;
    double time_us, default_time_us; /* the latter is 0 if there is no default */
    double joules[MAX_FINALISTS];    /* of each entrant, in a final by energy */
} final_result;

/* Of what an old and a new table dispatch at one shape, in that order. */
typedef struct rematch_result {
    double us[2];
    bool is_faster[2]; /* beyond the noise */
    char configs[2][MAX_NAME + MAX_PAIRS_TEXT];
} rematch_result;
