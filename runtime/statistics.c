#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "runtime/objects.h"

/* Of one call, or of many. */
typedef struct sums {
    uint64_t calls, timed_calls;
    double us, least_us, greatest_us, bytes, flops, occupancy;
} sums;

typedef struct tally {
    const kernel *kernel;
    entrant entrant;
    char *config;
    sums sums;
} tally;

void statistics_free(statistics *statistics)
{
    for (size_t i = 0; i < statistics->count; i++)
        free(statistics->tallies[i].config);
    free(statistics->tallies);
}

/* ---- Measuring ---- */

static double threads_of(const launch_grid *grid)
{
    double threads = 1;
    for (int axis = 0; axis < 3; axis++)
        threads *= (double)grid->workgroup[axis] * grid->groups[axis];
    return threads;
}

static double occupancy_of(const call *call, context *context)
{
    size_t largest = 0;
    if (!context->backend->occupancy || variant_vendor(call->variant))
        return 0;
    for (size_t i = 1; i < call->variant->launch_count; i++)
        largest = threads_of(&call->grids[i]) > threads_of(&call->grids[largest]) ? i : largest;
    return context->backend->occupancy(context, call->programs[largest], &call->grids[largest]);
}

static void note_time(const ktune_plan *plan, double us, sums *call)
{
    const kernel *kernel = plan->kernel->kernel;
    candidate sizes;
    candidate_init(&sizes, kernel, plan->call.variant, &plan->device->context->target,
                   &plan->shape);
    call->timed_calls = 1;
    call->us = call->least_us = call->greatest_us = us;
    call->bytes = candidate_number(&sizes, kernel->bytes, 0);
    call->flops = candidate_number(&sizes, kernel->flops, 0);
}

static void add_sums(sums *total, const sums *call)
{
    if (call->timed_calls)
        total->least_us = total->timed_calls ? fmin(total->least_us, call->us) : call->us;
    total->greatest_us = fmax(total->greatest_us, call->us);
    total->calls += call->calls;
    total->timed_calls += call->timed_calls;
    total->us += call->us;
    total->bytes += call->bytes;
    total->flops += call->flops;
    total->occupancy += call->occupancy;
}

/* NULL if there is no memory for a new one. */
static tally *find_tally(statistics *statistics, const ktune_plan *plan)
{
    const kernel *kernel = plan->kernel->kernel;
    for (size_t i = 0; i < statistics->count; i++)
        if (statistics->tallies[i].kernel == kernel &&
            entrant_equal(&statistics->tallies[i].entrant, &plan->choice.entrant))
            return &statistics->tallies[i];
    tally *tallies = reallocarray(statistics->tallies, statistics->count + 1, sizeof *tallies);
    if (!tallies)
        return NULL;
    statistics->tallies = tallies;
    tallies[statistics->count] = (tally){kernel, plan->choice.entrant, strdup(plan->config)};
    return tallies[statistics->count].config ? &tallies[statistics->count++] : NULL;
}

ktune_status statistics_launch(const ktune_plan *plan, queue *queue, const ktune_buffer *buffers,
                               ktune_buffer workspace)
{
    const backend *backend = backend_of(queue);
    statistics *statistics = &plan->device->statistics;
    double us = 0;
    bool is_timed =
        !queue->lacks_timer && !queue->captured && backend->start_timer(queue) == KTUNE_OK;
    TRY(call_launch(&plan->call, queue, buffers, workspace));
    if (is_timed)
        TRY(backend->stop_timer(queue, &us));

    sums call = {.calls = 1, .occupancy = occupancy_of(&plan->call, queue->context)};
    if (us > 0)
        note_time(plan, us, &call);
    pthread_mutex_lock(&statistics->mutex);
    tally *tally = find_tally(statistics, plan);
    if (tally)
        add_sums(&tally->sums, &call);
    pthread_mutex_unlock(&statistics->mutex);
    return tally ? KTUNE_OK : out_of_memory();
}

/* ---- The public calls ---- */

ktune_status ktune_statistics_enable(ktune_device *device, bool on)
{
    REQUIRE(device);
    device->statistics.is_on = on;
    return KTUNE_OK;
}

ktune_status ktune_statistics_reset(ktune_device *device)
{
    REQUIRE(device);
    pthread_mutex_lock(&device->statistics.mutex);
    for (size_t i = 0; i < device->statistics.count; i++)
        device->statistics.tallies[i].sums = (sums){0};
    pthread_mutex_unlock(&device->statistics.mutex);

    usage *usage = &device->context->usage;
    pthread_mutex_lock(&usage->mutex);
    usage->peak_bytes = usage->bytes;
    usage->allocations = 0;
    pthread_mutex_unlock(&usage->mutex);
    return KTUNE_OK;
}

static double ratio(double amount, double whole)
{
    return whole > 0 ? amount / whole : 0;
}

static bool read_tally(statistics *statistics, size_t index, ktune_kernel_statistics *out_figures)
{
    pthread_mutex_lock(&statistics->mutex);
    tally tally = index < statistics->count ? statistics->tallies[index] : (struct tally){0};
    pthread_mutex_unlock(&statistics->mutex);
    const sums *sums = &tally.sums;
    if (!tally.kernel)
        return false;
    *out_figures =
        (ktune_kernel_statistics){.kernel = tally.kernel->name,
                                  .dtype = tally.kernel->dtype,
                                  .variant = tally.kernel->variants[tally.entrant.variant].name,
                                  .config = tally.config,
                                  .calls = sums->calls,
                                  .timed_calls = sums->timed_calls,
                                  .least_us = sums->least_us,
                                  .mean_us = ratio(sums->us, (double)sums->timed_calls),
                                  .greatest_us = sums->greatest_us,
                                  .bytes_per_second = ratio(sums->bytes * 1e6, sums->us),
                                  .flops_per_second = ratio(sums->flops * 1e6, sums->us),
                                  .occupancy = ratio(sums->occupancy, (double)sums->calls)};
    return true;
}

ktune_status ktune_statistics_kernel(ktune_device *device, size_t index,
                                     ktune_kernel_statistics *out_statistics)
{
    REQUIRE(device);
    REQUIRE(out_statistics);
    ktune_kernel_statistics figures;
    if (!read_tally(&device->statistics, index, &figures))
        return fail(KTUNE_NOT_FOUND, "the statistics have no config number %zu", index);
    return write_sized("ktune_kernel_statistics", out_statistics, &figures, sizeof figures);
}

ktune_status ktune_statistics_memory(ktune_device *device, ktune_memory_statistics *out_statistics)
{
    REQUIRE(device);
    REQUIRE(out_statistics);
    usage *usage = &device->context->usage;
    pthread_mutex_lock(&usage->mutex);
    ktune_memory_statistics figures = {0, usage->bytes, usage->peak_bytes, usage->allocations};
    pthread_mutex_unlock(&usage->mutex);
    return write_sized("ktune_memory_statistics", out_statistics, &figures, sizeof figures);
}

static void append_row(const ktune_kernel_statistics *row, char *text, size_t capacity)
{
    const double figures[] = {row->least_us,
                              row->mean_us,
                              row->greatest_us,
                              row->bytes_per_second / 1e9,
                              row->flops_per_second / 1e9,
                              row->occupancy};
    text_append(text, capacity, "%-14s %-7s %8" PRIu64, row->kernel, dtypes[row->dtype].name,
                row->calls);
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (figures[i] > 0)
            text_append(text, capacity, " %11.2f", figures[i]);
        else
            text_append(text, capacity, " %11s", "unknown");
    }
    text_append(text, capacity, "  %s%s%s\n", row->variant, row->config[0] ? " " : "", row->config);
}

ktune_status ktune_statistics_format(ktune_device *device, char *out_text, size_t capacity)
{
    REQUIRE(out_text);
    ktune_memory_statistics memory = {.size = sizeof memory};
    ktune_kernel_statistics row;
    TRY(ktune_statistics_memory(device, &memory));
    if (capacity == 0)
        return KTUNE_OK;
    snprintf(out_text, capacity, "%-14s %-7s %8s %11s %11s %11s %11s %11s %11s  config\n", "kernel",
             "dtype", "calls", "least us", "mean us", "greatest us", "GB/s", "GFLOP/s",
             "occupancy");
    for (size_t i = 0; read_tally(&device->statistics, i, &row); i++)
        if (row.calls > 0)
            append_row(&row, out_text, capacity);
    text_append(out_text, capacity,
                "memory: %" PRIu64 " bytes now, %" PRIu64 " at the peak, %" PRIu64 " allocations\n",
                memory.bytes, memory.peak_bytes, memory.allocations);
    return KTUNE_OK;
}
