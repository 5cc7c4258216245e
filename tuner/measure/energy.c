/* The energy of one launch. A counter moves in steps, NVML's every 100 ms. So launches run back to
 * back, and a line is fitted to their count at each of its steps. */
#include "tuner/measure/trial.h"

#define BATCH_SECONDS 0.005  /* within which a step is placed */
#define SETTLING_SECONDS 0.4 /* for the power to reach its level */
#define COUNTED_SECONDS 1.2
#define STUCK_SECONDS 5

typedef struct reading {
    double joules, seconds;
    size_t launches; /* that have run before it */
} reading;

typedef struct metering {
    contender *contender;
    meter *meter;
    bool rewinds; /* since the kernel reads what it writes */
    size_t batch;
    reading latest;
} metering;

static bool reads_its_outputs(const fixture *fixture)
{
    for (size_t i = 0; i < fixture->count; i++)
        if (fixture->operands[i].spec->declared.writable && fixture->operands[i].is_read)
            return true;
    return false;
}

/* Reading takes time, for which a GPU works through the batch. */
static ktune_status run_batch(metering *metering)
{
    fixture *fixture = metering->contender->fixture;
    double started = seconds_now();
    progress_begin(fixture->rig->progress, STEP_LAUNCH);
    for (size_t i = 0; i < metering->batch; i++) {
        if (metering->rewinds)
            TRY(fixture_rewind(fixture));
        TRY(fixture_launch(fixture, &metering->contender->call));
    }
    double launched = seconds_now();
    TRY(meter_read(metering->meter, &metering->latest.joules));
    double read = seconds_now();
    TRY(backend_of(fixture->rig->queue)->wait(fixture->rig->queue));
    metering->latest.seconds = seconds_now();
    metering->latest.launches += metering->batch;
    if (metering->latest.seconds - started < BATCH_SECONDS + (read - launched))
        metering->batch += metering->batch / 2 + 1;
    return KTUNE_OK;
}

/* Runs for that long, and on to the counter's next step. */
static ktune_status run_to_step(metering *metering, double seconds)
{
    double end = seconds_now() + seconds;
    for (;;) {
        reading before = metering->latest;
        TRY(run_batch(metering));
        if (metering->latest.seconds < end || before.launches == 0)
            continue;
        if (metering->latest.joules > before.joules)
            return KTUNE_OK;
        if (metering->latest.seconds > end + STUCK_SECONDS)
            return fail(KTUNE_IO_ERROR, "the device's counter of energy does not move");
    }
}

static ktune_status count_launches(metering *metering, double *out_joules)
{
    TRY(run_to_step(metering, SETTLING_SECONDS));
    reading first = metering->latest;
    double count = 1, launches = 0, joules = 0, squares = 0, products = 0;
    while (metering->latest.seconds < first.seconds + COUNTED_SECONDS) {
        TRY(run_to_step(metering, 0));
        double x = (double)(metering->latest.launches - first.launches),
               y = metering->latest.joules - first.joules;
        count++;
        launches += x;
        joules += y;
        squares += x * x;
        products += x * y;
    }
    *out_joules = (count * products - launches * joules) / (count * squares - launches * launches);
    return KTUNE_OK;
}

ktune_status trial_energy(contender *contender, meter *meter, double *out_joules,
                          outcome *out_outcome)
{
    metering metering = {contender, meter, reads_its_outputs(contender->fixture), 1};
    return blame(count_launches(&metering, out_joules), STEP_LAUNCH, out_outcome);
}
