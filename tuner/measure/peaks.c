#include "tuner/measure/peaks.h"

#include <math.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"

typedef struct probe_run {
    rig *rig;
    call call;
    ktune_buffer buffers[2];
} probe_run;

static ktune_status launch(void *state)
{
    probe_run *run = state;
    return call_launch(&run->call, run->rig->queue, run->buffers, (ktune_buffer){0});
}

/* A floor should be one that nothing gets under, so the least time is taken, not the median. */
static ktune_status least_time(probe_run *run, const char *probe, const shape *sizes,
                               double *out_us)
{
    TRY(rig_prepare_probe(run->rig, probe, sizes, &run->call));
    *out_us = INFINITY;
    for (int i = 0; i < 9; i++) {
        double us;
        TRY(rig_time(run->rig, false, launch, run, &us));
        *out_us = time_is_valid(us) ? fmin(*out_us, us) : *out_us;
    }
    return KTUNE_OK;
}

static ktune_status measure_bandwidth(probe_run *run, peaks *peaks)
{
    const uint64_t *limits = rig_target(run->rig)->limits;
    size_t bytes = min_u64(min_u64(8 * rig_eviction_bytes(run->rig) + 64 * MIB, GIB),
                           min_u64(limits[LIMIT_BUFFER], limits[LIMIT_MEMORY] / 4));
    double us = INFINITY;
    TRY(buffer_allocate(run->rig->queue->context, bytes, &run->buffers[0]));
    ktune_status status = rig_fill(run->rig, run->buffers[0], bytes, KTUNE_F32, 1);
    if (status == KTUNE_OK)
        status = least_time(run, "sweep", &(shape){{(int64_t)bytes / 4}}, &us);
    peaks->bytes_per_us = (double)bytes / us;
    buffer_release(run->rig->queue->context, &run->buffers[0]);
    return status;
}

/* A processor's vectors hold half as many doubles, and it widens 16-bit types to f32. */
static ktune_status measure_rates(probe_run *run, int64_t groups, peaks *peaks)
{
    const target *target = rig_target(run->rig);
    peaks->rates[RATED_F16] = target_has(target, FEATURE_F16_MATRICES) ? 0 : peaks->flops_per_us;
    peaks->rates[RATED_I8] = 0;
    peaks->rates[RATED_F64] = peaks->flops_per_us / 2;
    for (rated_type type = 0; target->is_gpu && type < RATED_TYPES; type++) {
        int64_t rounds = type == RATED_F64 ? 4 : 64;
        double us;
        ktune_status status = least_time(run, "rate", &(shape){{rounds, groups, type}}, &us);
        if (status == KTUNE_UNSUPPORTED)
            continue;
        TRY(status);
        peaks->rates[type] =
            (double)(groups * rounds) * 0x1p20 / fmax(us - peaks->launch_us, us / 2);
    }
    return KTUNE_OK;
}

ktune_status measure_launch(rig *rig, double *out_us)
{
    return least_time(&(probe_run){.rig = rig, .buffers = {rig->found}}, "multiply",
                      &(shape){{0, 1}}, out_us);
}

ktune_status peaks_measure(rig *rig, peaks *out_peaks)
{
    enum { ROUNDS = 400, FLOPS_PER_ROUND = 2 * 128 * 256, GROUPS_PER_UNIT = 48 };
    probe_run run = {.rig = rig, .buffers = {rig->found, rig->found}};
    uint64_t units = rig_target(rig)->limits[LIMIT_COMPUTE_UNITS];
    int64_t groups = GROUPS_PER_UNIT * (int64_t)(units ? units : 128);
    double us;
    TRY(measure_launch(rig, &out_peaks->launch_us));
    TRY(least_time(&run, "multiply", &(shape){{ROUNDS, groups}}, &us));
    out_peaks->flops_per_us = (double)groups * ROUNDS * FLOPS_PER_ROUND / us;
    TRY(measure_rates(&run, groups, out_peaks));
    return measure_bandwidth(&run, out_peaks);
}

/* Packed types may be multiplied as bytes. Nothing is known of single bits. */
double peaks_floor_us(const peaks *peaks, ktune_dtype dtype, double flops, double bytes)
{
    double rate = dtype == KTUNE_F32                                ? peaks->flops_per_us
                  : dtype == KTUNE_F64                              ? peaks->rates[RATED_F64]
                  : dtype_is_float(dtype)                           ? peaks->rates[RATED_F16]
                  : dtype == KTUNE_BINARY || dtype == KTUNE_TERNARY ? 0
                                                                    : peaks->rates[RATED_I8];
    return peaks->launch_us + fmax(rate > 0 ? flops / rate : 0, bytes / peaks->bytes_per_us);
}
