#include "tuner/commands/peaks.h"

#include "tuner/worker/worker.h"

static bool are_valid(const peaks *peaks)
{
    return time_is_valid(peaks->launch_us) && peaks->flops_per_us * peaks->bytes_per_us > 0;
}

void peaks_record(store *store, const char *model, const peaks *peaks)
{
    if (are_valid(peaks))
        store_do(store, "add_peaks", model, peaks->launch_us, peaks->flops_per_us,
                 peaks->bytes_per_us);
}

/* The floor is the hardware's, so it is measured through the device's first backend. */
ktune_status peaks_find(const device *device, const target *host, double timeout, store *store,
                        peaks *out_peaks)
{
    static job job;
    static reply reply;
    const target *target = &device->targets[0];
    worker worker = {.timeout = timeout};
    job = (struct job){.kind = JOB_PEAKS, .target = *target, .host = *host};
    ktune_status status = worker_ask(&worker, &job, &reply);
    worker_stop(&worker);
    TRY(status);
    if (reply.outcome.status != TRIAL_OK)
        return fail(KTUNE_DEVICE_LOST, "%s", reply.outcome.detail);

    const peaks *peaks = &reply.peaks;
    *out_peaks = *peaks;
    if (!are_valid(peaks)) {
        fprintf(stderr, "%s has no floor, since its timer gave no time\n", target->device);
        return KTUNE_OK;
    }
    fprintf(stderr, "%s: %s peaks at %.0f GFLOP/s in f32 and %.0f GB/s; a launch takes %.1f us\n",
            target->device, target->model, peaks->flops_per_us / 1e3, peaks->bytes_per_us / 1e3,
            peaks->launch_us);
    if (target->is_gpu && peaks->rates[RATED_I8] > 0)
        fprintf(stderr,
                "its matrix units peak at %.0f GFLOP/s in f16, %.0f in i8 and %.0f in f64\n",
                peaks->rates[RATED_F16] / 1e3, peaks->rates[RATED_I8] / 1e3,
                peaks->rates[RATED_F64] / 1e3);
    if (store->database)
        peaks_record(store, target->model, peaks);
    return store_status(store);
}
