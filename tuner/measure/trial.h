/* Checks and times configs. A config's own failure is an outcome; a status other than KTUNE_OK
 * means that nothing could be measured, through no fault of the config. */
#pragma once

#include "tuner/measure/fixture.h"
#include "tuner/measure/meter.h"
#include "tuner/measure/outcome.h"
#include "tuner/support/cache_state.h"

/* Sets the outcome of a config's step that returned `status`, and passes on what is not its fault.
 */
ktune_status blame(ktune_status status, worker_step step, outcome *out_outcome);

/* As TRY, but also leaves a function once its `out_outcome` says that the config has failed. */
#define TRY_TRIAL(call)                      \
    do {                                     \
        TRY(call);                           \
        if (out_outcome->status != TRIAL_OK) \
            return KTUNE_OK;                 \
    } while (0)

typedef struct contender {
    fixture *fixture;
    call call;
    bool has_passed;       /* a comparison on this fixture */
    double launch_seconds; /* of the latest launch that was compared, by the host's clock */
} contender;

/* Loads a config, runs it once on fresh buffers, and compares. */
ktune_status trial_check(fixture *fixture, const entrant *entrant, contender *out_contender,
                         outcome *out_outcome);
/* The same for a config of any kernel that takes the fixture's arguments. */
ktune_status trial_check_candidate(fixture *fixture, candidate *candidate, contender *out_contender,
                                   outcome *out_outcome);
/* The same over many launches. The outcome's time is a rough one of the last. */
ktune_status trial_check_often(fixture *fixture, const entrant *entrant, const repeats *repeats,
                               outcome *out_outcome);

ktune_status trial_sample(contender *contender, cache_state cache, double *out_us,
                          outcome *out_outcome);

/* A config that is clearly slower than `best_us` gets only a sample or two. */
ktune_status trial_run(fixture *fixture, const entrant *entrant, cache_state cache, double best_us,
                       outcome *out_outcome);

/* In energy.c. The whole device's, for one launch; it takes about ENERGY_SECONDS. */
ktune_status trial_energy(contender *contender, meter *meter, double *out_joules,
                          outcome *out_outcome);

/* In final.c. If an entrant fails, the outcome is that one's, and the rig's progress says which. */
ktune_status final_run(fixture *fixture, const final *final, cache_state cache,
                       final_result *out_result, outcome *out_outcome);

/* Likewise. Times an old and a new contender in turns. */
ktune_status final_between(const contender old_and_new[2], cache_state cache,
                           rematch_result *out_result, outcome *out_outcome);
