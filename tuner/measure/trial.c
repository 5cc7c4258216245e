#include "tuner/measure/trial.h"

#include <math.h>
#include <string.h>

#include "tuner/measure/chain.h"
#include "tuner/measure/compare.h"
#include "tuner/measure/failure.h"
#include "tuner/measure/fence.h"
#include "tuner/measure/functions.h"
#include "tuner/support/statistics.h"

enum { LEAST_SAMPLES = 3, MOST_SAMPLES = 9, TIMER_RETRIES = 8, WRONG_REPEATS = 3 };
#define SAMPLING_SECONDS 0.05
#define STEADY_GPU_US 1500        /* of samples, past which a GPU's jitter no longer shows */
#define SLOW_SAMPLING_SECONDS 0.5 /* past this, even one sample will do */

ktune_status blame(ktune_status status, worker_step step, outcome *out_outcome)
{
    if (status == KTUNE_OK || status == KTUNE_NOT_FOUND)
        return status;
    out_outcome->status = status == KTUNE_OVER_LIMIT || status == KTUNE_OUT_OF_MEMORY
                              ? TRIAL_OVER_LIMIT
                          : status == KTUNE_DEVICE_LOST ? TRIAL_CRASHED
                          : step == STEP_COMPILE        ? TRIAL_COMPILE_ERROR
                                                        : TRIAL_LAUNCH_ERROR;
    out_outcome->taints = status == KTUNE_DEVICE_LOST || status == KTUNE_DRIVER_ERROR;
    SET_TEXT(out_outcome->detail, "%s", ktune_last_error());
    out_outcome->is_machines = status == KTUNE_OUT_OF_MEMORY || status == KTUNE_IO_ERROR ||
                               (step == STEP_COMPILE && is_machines_failure(out_outcome->detail));
    return KTUNE_OK;
}

#define TRY_CONFIG(call, step) TRY_TRIAL(blame(call, step, out_outcome))

static ktune_status launch(void *state)
{
    contender *contender = state;
    return fixture_launch(contender->fixture, &contender->call);
}

static ktune_status launch_afresh(contender *contender, fence_side fence)
{
    fixture *fixture = contender->fixture;
    queue *queue = fixture->rig->queue;
    progress_begin(fixture->rig->progress, STEP_SETUP);
    TRY(fixture_reset(fixture, contender->call.workspace_bytes));
    TRY(fixture_attach(fixture, &contender->call));
    TRY(backend_of(queue)->wait(queue));
    progress_begin(fixture->rig->progress, STEP_LAUNCH);
    double started = seconds_now();
    TRY(fence ? fence_launch(fixture, &contender->call, fence) : launch(contender));
    TRY(backend_of(queue)->wait(queue));
    contender->launch_seconds = seconds_now() - started;
    return KTUNE_OK;
}

static ktune_status compare(contender *contender, fault *out_fault)
{
    progress_begin(contender->fixture->rig->progress, STEP_PROBE);
    fixture *fixture = contender->fixture;
    fault judged = {FAULT_NONE};
    char complaint[MAX_MESSAGE];
    /* It sees the results before any are sorted. A stray write, which taints, is named first. */
    if (fixture->kernel->judge) {
        TRY(function_judge(fixture, &contender->call, &judged));
        SET_TEXT(complaint, "%s", ktune_last_error());
    }
    TRY(fixture_compare(fixture, 1, out_fault));
    if (out_fault->kind == FAULT_NONE && judged.kind != FAULT_NONE) {
        *out_fault = judged;
        set_error("%s", complaint);
    }
    return KTUNE_OK;
}

static bool is_same_fault(const fault *a, const fault *b)
{
    return a->kind == b->kind && a->operand == b->operand && a->index == b->index &&
           !(fabs(a->got - b->got) > fmax(a->bound, 0));
}

/* A race may well be wrong at every launch, but seldom in the same way. */
static bool fault_varies(contender *contender, const fault *first)
{
    for (int i = 0; i < WRONG_REPEATS && i * contender->launch_seconds < SLOW_SAMPLING_SECONDS;
         i++) {
        fault again;
        if (launch_afresh(contender, FENCE_NONE) != KTUNE_OK ||
            compare(contender, &again) != KTUNE_OK)
            return false;
        if (!is_same_fault(first, &again))
            return true;
    }
    return false;
}

static ktune_status judge(contender *contender, outcome *out_outcome)
{
    fault fault = {FAULT_NONE};
    TRY_CONFIG(compare(contender, &fault), STEP_LAUNCH);
    if (fault.kind == FAULT_NONE) {
        contender->has_passed = true;
        return KTUNE_OK;
    }
    out_outcome->status = TRIAL_WRONG;
    out_outcome->taints = fault.kind == FAULT_OVERRUN;
    SET_TEXT(out_outcome->detail, "%s", ktune_last_error());
    out_outcome->varies =
        contender->has_passed || (!out_outcome->taints && fault_varies(contender, &fault));
    if (out_outcome->varies)
        text_append(out_outcome->detail, sizeof out_outcome->detail,
                    "; the result varies from launch to launch");
    return KTUNE_OK;
}

ktune_status trial_check_candidate(fixture *fixture, candidate *candidate, contender *out_contender,
                                   outcome *out_outcome)
{
    *out_contender = (contender){fixture};
    progress_begin(fixture->rig->progress, STEP_COMPILE);
    TRY_CONFIG(call_prepare(candidate, &fixture->rig->programs, &out_contender->call),
               STEP_COMPILE);
    TRY_CONFIG(launch_afresh(out_contender, FENCE_NONE), STEP_LAUNCH);
    return judge(out_contender, out_outcome);
}

ktune_status trial_check(fixture *fixture, const entrant *entrant, contender *out_contender,
                         outcome *out_outcome)
{
    candidate candidate;
    *out_contender = (contender){fixture};
    TRY_CONFIG(candidate_enter(&candidate, fixture->kernel, rig_target(fixture->rig),
                               &fixture->setting.shape, entrant, fixture->alignments),
               STEP_COMPILE);
    return trial_check_candidate(fixture, &candidate, out_contender, out_outcome);
}

ktune_status trial_check_often(fixture *fixture, const entrant *entrant, const repeats *repeats,
                               outcome *out_outcome)
{
    contender contender;
    TRY_TRIAL(trial_check(fixture, entrant, &contender, out_outcome));
    double end = seconds_now() + repeats->seconds;
    uint32_t fences = repeats->is_fenced && fence_is_possible(fixture->rig) ? FENCE_BEFORE : 0;
    for (uint32_t i = 1;
         i <= fences || i < repeats->least || (i < repeats->most && seconds_now() < end); i++) {
        TRY_CONFIG(launch_afresh(&contender, i <= fences ? (fence_side)i : FENCE_NONE),
                   STEP_LAUNCH);
        TRY_TRIAL(judge(&contender, out_outcome));
    }
    out_outcome->time_us = contender.launch_seconds * 1e6;
    return KTUNE_OK;
}

ktune_status trial_sample(contender *contender, cache_state cache, double *out_us,
                          outcome *out_outcome)
{
    rig *rig = contender->fixture->rig;
    for (int attempt = 0; attempt < TIMER_RETRIES; attempt++) {
        progress_begin(rig->progress, STEP_PROBE);
        TRY(fixture_rewind(contender->fixture));
        TRY_CONFIG(cache == CACHE_CHAIN && rig_target(rig)->is_gpu
                       ? chain_time(contender->fixture, &contender->call, out_us)
                       : rig_time(rig, cache != CACHE_WARM, launch, contender, out_us),
                   STEP_LAUNCH);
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
ktune_status trial_run(fixture *fixture, const entrant *entrant, cache_state cache, double best_us,
                       outcome *out_outcome)
{
    contender contender = {0};
    TRY_TRIAL(trial_check(fixture, entrant, &contender, out_outcome));
    series times = {0};

    double started = seconds_now(), fastest = INFINITY;
    do {
        TRY_TRIAL(trial_sample(&contender, cache, &times.us[times.count], out_outcome));
        fastest = fmin(fastest, times.us[times.count++]);
    } while (!has_enough(fixture->rig, &times, fastest, best_us, seconds_now() - started));
    out_outcome->samples = times.count;
    out_outcome->time_us = series_median(times);
    out_outcome->spread_us = deviation(times.us, times.count);
    return judge(&contender, out_outcome);
}
