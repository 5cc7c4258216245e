/* ktune bench: what the runtime dispatches, beside each peer and the floor. */
#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "tuner/commands/agenda.h"
#include "tuner/store/records.h"
#include "tuner/support/words.h"
#include "tuner/worker/worker.h"

typedef struct bench {
    const options *options;
    agenda agenda;
    store store; /* not open with --table */
    peaks peaks;
    sheet sheet;
    worker worker;
    job job;
    reply reply;
    size_t failed;
} bench;

static ktune_status aim_at_peer(bench *bench, const char *peer)
{
    const vendor *vendor = vendor_named(peer);
    const target *target = NULL;
    SET_TEXT(bench->job.peer, "%s", peer);
    if (!vendor)
        return strcmp(peer, "untuned") == 0
                   ? KTUNE_OK
                   : fail(KTUNE_INVALID,
                          "there is no peer '%s'; there are cublas, clblast, openblas and untuned",
                          peer);
    if (device_find_target(bench->agenda.machine, bench->agenda.device, vendor->backend, &target) !=
        KTUNE_OK)
        return fail(KTUNE_NOT_FOUND, "%s cannot run: %s", peer, ktune_last_error());
    for (size_t i = 0; i < bench->agenda.count; i++)
        if (bench->agenda.tasks[i].kernel->path ||
            !variant_find(bench->agenda.tasks[i].kernel, peer))
            return fail(KTUNE_INVALID, "%s has no kernel to set beside %s in %s", peer,
                        bench->agenda.tasks[i].kernel->name,
                        dtypes[bench->agenda.tasks[i].kernel->dtype].name);
    bench->job.peer_target = *target;
    return KTUNE_OK;
}

static ktune_status ask(bench *bench)
{
    TRY(worker_ask(&bench->worker, &bench->job, &bench->reply));
    return bench->reply.outcome.status == TRIAL_OK
               ? KTUNE_OK
               : fail(KTUNE_DEVICE_LOST, "%s", bench->reply.outcome.detail);
}

/* The floor is the hardware's, so it is measured through the device's first backend. */
static ktune_status measure_peaks(bench *bench)
{
    const target *target = &bench->agenda.device->targets[0];
    bench->job.kind = JOB_PEAKS;
    bench->job.target = *target;
    TRY(ask(bench));
    const peaks *peaks = &bench->peaks;
    bench->peaks = bench->reply.peaks;
    fprintf(stderr, "%s: %s peaks at %.0f GFLOP/s in f32 and %.0f GB/s; a launch takes %.1f us\n",
            target->device, target->model, peaks->flops_per_us / 1e3, peaks->bytes_per_us / 1e3,
            peaks->launch_us);
    if (bench->store.database)
        store_do(&bench->store, "add_peaks", "tddd", target->model, peaks->launch_us,
                 peaks->flops_per_us, peaks->bytes_per_us);
    return store_status(&bench->store);
}

static ktune_status report(bench *bench, problem *problem, const duel_result *result)
{
    static const char *const tiers[] = {[KTUNE_TIER_EXACT] = "exact",
                                        [KTUNE_TIER_NEAREST] = "nearest",
                                        [KTUNE_TIER_DEFAULT] = "default"};
    const char *method = result->by_device_timer ? "device timer" : "host clock",
               *peer = bench->job.peer;
    double floor_us = peaks_floor_us(&bench->peaks, problem->flops, problem->bytes);
    const char *before[] = {problem->kernel->name, dtypes[problem->kernel->dtype].name,
                            problem->target->backend, problem->text, peer};
    double numbers[] = {result->time_us, result->peer_time_us, result->speedup, floor_us,
                        problem->flops ? problem->flops / result->time_us / 1e3 : NAN};
    const char *after[] = {method, tiers[result->tier], result->variant, result->config,
                           result->peer_version};
    for (size_t i = 0; i < COUNT_OF(before); i++)
        sheet_text(&bench->sheet, before[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sheet_number(&bench->sheet, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(after); i++)
        sheet_text(&bench->sheet, after[i]);
    if (!bench->store.database)
        return KTUNE_OK;
    TRY(problem_register(&bench->store, problem, false));
    store_do(&bench->store, "add_benchmark", "itttttddd", problem->id, peer, result->peer_version,
             method, result->variant, result->config, result->time_us, result->peer_time_us,
             floor_us);
    return store_status(&bench->store);
}

static ktune_status face_peer(bench *bench, const char *peer)
{
    const agenda *agenda = &bench->agenda;
    double log_sum = 0, count = 0;
    TRY(aim_at_peer(bench, peer));
    for (size_t i = 0; i < agenda->count && !interrupted(); i++) {
        const task *task = &agenda->tasks[i];
        if (agenda_starts_target(agenda, i) || task->kernel != task[-1].kernel)
            worker_stop(&bench->worker);
        problem problem;
        TRY(problem_init(&problem, task->kernel, task->target, &task->shape, bench->job.cold));
        bench->job.kind = JOB_DUEL;
        bench->job.target = *task->target;
        bench->job.shape = task->shape.shape;
        job_set_kernel(&bench->job, task->kernel);
        ktune_status status = ask(bench);
        if (status == KTUNE_NOT_FOUND)
            return fail(status, "%s cannot run: %s", peer, ktune_last_error());
        if (status != KTUNE_OK) {
            fprintf(stderr, "%s %s on %s against %s: %s\n", task->kernel->name, problem.text,
                    task->target->backend, peer, ktune_last_error());
            bench->failed++;
        } else {
            TRY(report(bench, &problem, &bench->reply.duel));
            log_sum += log(bench->reply.duel.speedup);
            count++;
        }
        if (count > 0 && (i + 1 == agenda->count || agenda_starts_target(agenda, i + 1))) {
            fprintf(stderr, "%s against %s: %.3f (geometric mean of %.0f)\n", task->target->backend,
                    peer, exp(log_sum / count), count);
            log_sum = count = 0;
        }
    }
    return KTUNE_OK;
}

static ktune_status run_bench(bench *bench)
{
    const options *options = bench->options;
    const char *peers = options->against, *peer;
    if (!peers)
        return fail(KTUNE_INVALID,
                    "bench needs --against, with any of cublas, clblast, openblas and untuned");
    TRY(agenda_make(options, false, &bench->agenda));
    while ((peer = next_listed(&peers)))
        TRY(aim_at_peer(bench, peer));
    if (!options->table)
        TRY(store_open(options_database(options), true, &bench->store));
    blob table;
    TRY(options_table_text(options, &table));
    input_add(BENCH_TABLE, table.data, table.size);
    blob_free(&table);

    bench->worker.timeout = options->timeout;
    bench->job.host = *bench->agenda.host;
    bench->job.cold = !options->warm;
    TRY(measure_peaks(bench));
    sheet_columns(&bench->sheet, "kernel,dtype,backend,shape,peer,time_us,peer_time_us,speedup,"
                                 "floor_us,gflops,method,tier,variant,config,peer_version");
    for (peers = options->against; (peer = next_listed(&peers));)
        TRY(face_peer(bench, peer));
    return bench->failed ? fail(KTUNE_DRIVER_ERROR, "%zu comparisons failed", bench->failed)
                         : KTUNE_OK;
}

ktune_status command_bench(const options *options)
{
    static bench bench;
    bench.options = options;
    bench.sheet.format = options->sheet_format;
    ktune_status status = run_bench(&bench);
    if (bench.sheet.column_count)
        sheet_end(&bench.sheet);
    worker_stop(&bench.worker);
    store_close(&bench.store);
    agenda_free(&bench.agenda);
    return status;
}
