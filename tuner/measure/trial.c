#include "tuner/measure/trial.h"

#include <math.h>

#include "tuner/support/statistics.h"

enum { LEAST_SAMPLES = 3, MOST_SAMPLES = 9, TIMER_RETRIES = 8 };
#define SAMPLING_SECONDS 0.05
#define STEADY_GPU_US 1500        /* of samples, past which a GPU's jitter no longer shows */
#define SLOW_SAMPLING_SECONDS 0.5 /* past this, even one sample will do */

ktune_status blame(ktune_status status, step step, outcome *out_outcome)
{
    if (status == KTUNE_OK || status == KTUNE_IO_ERROR || status == KTUNE_NOT_FOUND)
        return status;
    out_outcome->status = status == KTUNE_OVER_LIMIT || status == KTUNE_OUT_OF_MEMORY
                              ? TRIAL_OVER_LIMIT
                          : status == KTUNE_DEVICE_LOST ? TRIAL_CRASHED
                          : step == STEP_COMPILE        ? TRIAL_COMPILE_ERROR
                                                        : TRIAL_LAUNCH_ERROR;
    out_outcome->taints = status == KTUNE_DEVICE_LOST || status == KTUNE_DRIVER_ERROR;
    SET_TEXT(out_outcome->detail, "%s", ktune_last_error());
    return KTUNE_OK;
}

#define TRY_CONFIG(call, step) TRY_TRIAL(blame(call, step, out_outcome))

static ktune_status load(contender *contender, const entrant *entrant)
{
    fixture *fixture = contender->fixture;
    candidate candidate;
    TRY(candidate_enter(&candidate, fixture->kernel, rig_target(fixture->rig), &fixture->shape,
                        entrant, fixture->alignments));
    return call_prepare(&candidate, &fixture->rig->programs, &contender->call);
}

static ktune_status launch(void *state)
{
    contender *contender = state;
    return fixture_launch(contender->fixture, &contender->call);
}

static ktune_status launch_afresh(contender *contender)
{
    fixture *fixture = contender->fixture;
    queue *queue = fixture->rig->queue;
    progress_begin(fixture->rig->progress, STEP_SETUP);
    TRY(fixture_reset(fixture, contender->call.workspace_bytes));
    TRY(fixture_attach(fixture, &contender->call));
    TRY(backend_of(queue)->wait(queue));
    progress_begin(fixture->rig->progress, STEP_LAUNCH);
    TRY(launch(contender));
    return backend_of(queue)->wait(queue);
}

static ktune_status judge(fixture *fixture, outcome *out_outcome)
{
    verdict verdict = VERDICT_RIGHT;
    progress_begin(fixture->rig->progress, STEP_PROBE);
    TRY_CONFIG(fixture_compare(fixture, &verdict), STEP_LAUNCH);
    if (verdict != VERDICT_RIGHT) {
        out_outcome->status = TRIAL_WRONG;
        out_outcome->taints = verdict == VERDICT_OVERRUN;
        SET_TEXT(out_outcome->detail, "%s", ktune_last_error());
    }
    return KTUNE_OK;
}

ktune_status trial_check(fixture *fixture, const entrant *entrant, contender *out_contender,
                         outcome *out_outcome)
{
    out_contender->fixture = fixture;
    progress_begin(fixture->rig->progress, STEP_COMPILE);
    TRY_CONFIG(load(out_contender, entrant), STEP_COMPILE);
    TRY_CONFIG(launch_afresh(out_contender), STEP_LAUNCH);
    return judge(fixture, out_outcome);
}

ktune_status trial_sample(contender *contender, bool cold, double *out_us, outcome *out_outcome)
{
    rig *rig = contender->fixture->rig;
    for (int attempt = 0; attempt < TIMER_RETRIES; attempt++) {
        progress_begin(rig->progress, STEP_PROBE);
        TRY(fixture_rewind(contender->fixture));
        TRY_CONFIG(rig_time(rig, cold, launch, contender, out_us), STEP_LAUNCH);
        if (time_is_valid(*out_us))
            return KTUNE_OK;
    }
    return blame(fail(KTUNE_INVALID, "the device's timer gives %g us for it", *out_us), STEP_LAUNCH,
                 out_outcome);
}

static bool has_enough(const rig *rig, const series *times, double fastest, double best_us,
                       double seconds)
{
    /* The long lead-in of such a backend makes each sample dear. */
    size_t most = backend_of(rig->queue)->slows_when_idle && rig_target(rig)->is_gpu
                      ? MOST_SAMPLES / 2 + 1
                      : MOST_SAMPLES;
    return times->count == most || fastest > (times->count == 1 ? 4 : 1.5) * best_us ||
           (rig_target(rig)->is_gpu && fastest * (double)times->count > STEADY_GPU_US) ||
           seconds > (times->count < LEAST_SAMPLES ? SLOW_SAMPLING_SECONDS : SAMPLING_SECONDS);
}

/* Checks a config before timing it, so that a wrong kernel can never win; and again after, since
 * a race or hidden state may show only on a later launch. */
ktune_status trial_run(fixture *fixture, const entrant *entrant, bool cold, double best_us,
                       outcome *out_outcome)
{
    contender contender = {0};
    TRY_TRIAL(trial_check(fixture, entrant, &contender, out_outcome));
    series times = {0};

    double started = seconds_now(), fastest = INFINITY;
    do {
        TRY_TRIAL(trial_sample(&contender, cold, &times.us[times.count], out_outcome));
        fastest = fmin(fastest, times.us[times.count++]);
    } while (!has_enough(fixture->rig, &times, fastest, best_us, seconds_now() - started));
    out_outcome->samples = times.count;
    out_outcome->time_us = series_median(times);
    out_outcome->spread_us = deviation(times.us, times.count);
    return judge(fixture, out_outcome);
}
