/* ktune bench: what the runtime dispatches, beside each peer and the floor. */
#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/pairs.h"
#include "runtime/shipped.h"
#include "tuner/commands/peaks.h"
#include "tuner/commands/peers.h"
#include "tuner/commands/scoreboard.h"
#include "tuner/export/text.h"
#include "tuner/schedule/oracle.h"
#include "tuner/support/words.h"
#include "tuner/worker/worker.h"

typedef struct bench {
    const options *options;
    task_list task_list;
    store store; /* not open with --table */
    table table;
    oracle oracle;
    peaks peaks;
    sheet sheet;
    worker worker;
    job job;
    reply reply;
    size_t failed;
    const char *missing; /* the libraries that could not be loaded */
    score *scores; /* for each task, against its fastest peer so far; NULL if the peers are named */
} bench;

static ktune_status ask(bench *bench)
{
    TRY(worker_ask(&bench->worker, &bench->job, &bench->reply));
    return bench->reply.outcome.status == TRIAL_OK
               ? KTUNE_OK
               : fail(KTUNE_DEVICE_LOST, "%s", bench->reply.outcome.detail);
}

static ktune_status report(bench *bench, problem *problem, const char *peer,
                           const duel_result *result)
{
    const char *method = result->by_device_timer ? "device timer" : "host clock";
    double floor_us =
        peaks_floor_us(&bench->peaks, problem->kernel->dtype, problem->flops, problem->bytes);
    const char *before[] = {problem->kernel->name, dtypes[problem->kernel->dtype].name,
                            problem->target->backend, problem->text, peer};
    double numbers[] = {result->time_us, result->peer_time_us, result->speedup, floor_us,
                        problem->flops ? problem->flops / result->time_us / 1e3 : NAN};
    const char *after[] = {method, kt_tier_name((int)result->tier), result->variant, result->config,
                           result->peer_version};
    for (size_t i = 0; i < COUNT_OF(before); i++)
        sheet_text(&bench->sheet, before[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sheet_number(&bench->sheet, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(after); i++)
        sheet_text(&bench->sheet, after[i]);
    if (!bench->store.database)
        return KTUNE_OK;
    TRY(problem_register(&bench->store, problem, false, NULL));
    store_do(&bench->store, "add_benchmark", problem->id, peer, result->peer_version, method,
             result->variant, result->config, result->time_us, result->peer_time_us, floor_us);
    return store_status(&bench->store);
}

/* The oracle is the best of a set that holds what was dispatched, and so is never the slower. */
static void describe_oracle(const kernel *kernel, const entrant *best, duel_result *result)
{
    char config[MAX_PAIRS_TEXT];
    config_format(&kernel->variants[best->variant], &best->config, config);
    SET_TEXT(result->peer_version, "%s %s", kernel->variants[best->variant].name, config);
    bool is_same = !strcmp(result->variant, kernel->variants[best->variant].name) &&
                   !strcmp(result->config, config);
    result->peer_time_us = is_same ? result->time_us : fmin(result->peer_time_us, result->time_us);
    result->speedup = result->peer_time_us / result->time_us;
}

static ktune_status duel_at(bench *bench, const task *task, const problem *problem,
                            const char *peer)
{
    job *job = &bench->job;
    const target *peer_target;
    rival rival;
    TRY(peer_find(&bench->task_list, task, peer, &peer_target, &rival));
    if (strcmp(peer, "oracle") == 0)
        TRY(oracle_find(&bench->oracle, *problem, task->variants, &rival.entrant));
    job->entrant = rival.entrant;
    job->peer_shape = rival.shape;
    job->peer_is_copy = !rival.kernel;
    job->stand_in_dtype = rival.kernel && rival.kernel != task->kernel ? rival.kernel->dtype : 0;
    SET_TEXT(job->stand_in, "%s", job->stand_in_dtype ? rival.kernel->name : "");
    job->kind = JOB_DUEL;
    job->target = *task->target;
    job->peer_target = *peer_target;
    job->setting.shape = problem->shape;
    job_set_kernel(job, task->kernel);
    TRY(ask(bench));
    if (strcmp(peer, "oracle") == 0)
        describe_oracle(task->kernel, &job->entrant, &bench->reply.duel);
    return KTUNE_OK;
}

static bool does_much_arithmetic(const task *task)
{
    enum { OPERATIONS_A_BYTE = 8 };
    problem problem;
    return problem_init(&problem, task->kernel, task->target, &task->shape) == KTUNE_OK &&
           problem.flops > OPERATIONS_A_BYTE * problem.bytes;
}

/* A library that is far slower than ktune would hide a gap. */
static bool has_fair_peer(const score *score)
{
    enum { SLOWEST = 4 };
    return score->task && score->peer_time_us < SLOWEST * score->time_us;
}

/* A copy is the peer of what no library does well. */
static bool is_worth_facing(const bench *bench, const task *task, const char *peer)
{
    const target *target;
    rival rival;
    candidate legal;
    if (strcmp(peer, "copy") == 0)
        return !has_fair_peer(&bench->scores[task - bench->task_list.tasks]) &&
               !does_much_arithmetic(task);
    return !is_one_of(peer, bench->missing) &&
           peer_find(&bench->task_list, task, peer, &target, &rival) == KTUNE_OK &&
           target->is_gpu == (strcmp(target->backend, "cpu") != 0) &&
           candidate_enter(&legal, rival.kernel, target, &rival.shape, &rival.entrant, NULL) ==
               KTUNE_OK;
}

/* The tasks are of one kernel and target. */
static ktune_status face_peer(bench *bench, const task *first, const task *end, const char *peer)
{
    const options *options = bench->options;
    double log_sum = 0, count = 0, worst = INFINITY;
    const char *worst_shape = "";
    worker_stop(&bench->worker);
    worker_pool_stop(&bench->oracle.pool);
    worker_pool_init(&bench->oracle.pool, first->target, bench->task_list.host, options->jobs,
                     options->timeout);
    for (const task *task = first; task < end && !interrupted(); task++) {
        problem problem;
        TRY(problem_init(&problem, task->kernel, task->target, &task->shape));
        problem.cache = bench->job.cache;
        score *score = bench->scores ? &bench->scores[task - bench->task_list.tasks] : NULL;
        if (score && !is_worth_facing(bench, task, peer))
            continue;
        ktune_status status = duel_at(bench, task, &problem, peer);
        if (score && status == KTUNE_NOT_FOUND) {
            fprintf(stderr, "%s is left out: %s\n", peer, ktune_last_error());
            bench->missing = keep_format("%s %s", peer, bench->missing);
            continue;
        }
        if (score && status == KTUNE_UNSUPPORTED && strcmp(peer, "copy") != 0)
            continue;
        if (status == KTUNE_NOT_FOUND)
            return fail(status, "%s cannot run: %s", peer, ktune_last_error());
        if (status != KTUNE_OK) {
            fprintf(stderr, "%s %s on %s against %s: %s\n", task->kernel->name, problem.text,
                    task->target->backend, peer, ktune_last_error());
            bench->failed++;
            continue;
        }
        double speedup = bench->reply.duel.speedup;
        TRY(report(bench, &problem, peer, &bench->reply.duel));
        if (score && (!score->task || speedup < score->peer_time_us / score->time_us))
            *score = (struct score){task, problem.text, peer, bench->reply.duel.time_us,
                                    bench->reply.duel.peer_time_us};
        log_sum += log(speedup);
        count++;
        worst_shape = speedup < worst ? problem.text : worst_shape;
        worst = fmin(worst, speedup);
    }
    ktune_dtype dense = bench->job.stand_in_dtype;
    if (count > 0 && !bench->scores)
        fprintf(
            stderr,
            "%s in %s on %s against %s%s%s: %.3f (geometric mean of %.0f); at worst %.3f, at %s\n",
            first->kernel->name, dtypes[first->kernel->dtype].name, first->target->backend, peer,
            dense ? ", dense in " : "", dense ? dtypes[dense].name : "", exp(log_sum / count),
            count, worst, worst_shape);
    return KTUNE_OK;
}

static ktune_status face_peers(bench *bench)
{
    const task *tasks = bench->task_list.tasks, *last = tasks + bench->task_list.count;
    for (const char *peers = bench->scores ? LIBRARIES ",copy" : bench->options->against, *peer;
         (peer = next_listed(&peers));) {
        for (const task *first = tasks, *end = first; first < last; first = end) {
            while (end < last && end->target == first->target && end->kernel == first->kernel)
                end++;
            TRY(face_peer(bench, first, end, peer));
        }
    }
    return KTUNE_OK;
}

static ktune_status run_bench(bench *bench)
{
    const options *options = bench->options;
    const char *peers = options->against, *peer;
    if (!peers && !options->file)
        return fail(KTUNE_INVALID,
                    "bench needs a profile such as wide, or --against with any of " PEERS);
    if (options->evals < ORACLE_LEAST_EVALS)
        return fail(KTUNE_INVALID, "--evals: the oracle searches for at least %d trials",
                    ORACLE_LEAST_EVALS);
    if (options->cache == CACHE_CHAIN)
        return fail(KTUNE_INVALID, "bench times single calls; 'ktune compare' takes --cache chain");
    spread_anew(options->seed);
    TRY(task_list_make(options, false, &bench->task_list));
    bench->missing = "";
    bench->scores = peers ? NULL : keep(bench->task_list.count, sizeof(score));
    if (!peers && !options->backends)
        bench->task_list.count = task_list_count_of_target(&bench->task_list, 0);
    for (const target *target; peers && (peer = next_listed(&peers));)
        for (size_t i = 0; strcmp(peer, "untuned") != 0 && i < bench->task_list.count; i++)
            TRY(peer_find(&bench->task_list, &bench->task_list.tasks[i], peer, &target,
                          &(rival){0}));
    if (!options->table)
        TRY(store_open(options_database(options), true, &bench->store));
    TRY(options_table(options, NULL, &bench->table));
    const char *text = table_text(&bench->table, NULL);
    input_add(BENCH_TABLE, text, strlen(text));
    TRY(table_add_shipped(&bench->table, bench->task_list.device->targets));

    bench->oracle.table = &bench->table;
    bench->oracle.evals = options->evals == UINT64_MAX ? ORACLE_LEAST_EVALS : options->evals;
    bench->oracle.seed = options->seed;
    bench->worker.timeout = options->timeout;
    bench->job.host = *bench->task_list.host;
    bench->job.without_shipped_tables = options->without_shipped_tables;
    bench->job.cache = options->cache;
    TRY(peaks_find(bench->task_list.device, bench->task_list.host, options->timeout, &bench->store,
                   &bench->peaks));
    sheet_columns(&bench->sheet, "kernel,dtype,backend,shape,peer,time_us,peer_time_us,speedup,"
                                 "floor_us,gflops,method,tier,variant,config,peer_version");
    TRY(face_peers(bench));
    return bench->failed ? fail(KTUNE_DRIVER_ERROR, "%zu comparisons failed", bench->failed)
                         : KTUNE_OK;
}

static void print_scores(const bench *bench)
{
    size_t count = 0;
    for (size_t i = 0; bench->scores && i < bench->task_list.count; i++)
        if (bench->scores[i].task)
            bench->scores[count++] = bench->scores[i];
    fflush(stdout);
    if (bench->scores && count < bench->task_list.count)
        fprintf(stderr, "%zu shapes have no peer on this machine\n",
                bench->task_list.count - count);
    scoreboard_print(bench->scores, count, stderr);
}

ktune_status command_bench(const options *options)
{
    static bench bench;
    bench.options = options;
    bench.sheet.format = options->sheet_format;
    ktune_status status = run_bench(&bench);
    if (bench.sheet.column_count)
        sheet_end(&bench.sheet);
    print_scores(&bench);
    worker_stop(&bench.worker);
    worker_pool_stop(&bench.oracle.pool);
    store_close(&bench.oracle.store);
    table_free(&bench.table);
    store_close(&bench.store);
    task_list_free(&bench.task_list);
    return status;
}
