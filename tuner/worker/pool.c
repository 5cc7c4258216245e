#include "tuner/worker/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/hash.h"
#include "tuner/support/memory.h"
#include "tuner/worker/discover.h"

typedef enum stage { STAGE_COMPILING, STAGE_READY, STAGE_MEASURING } stage;

typedef struct pending_config {
    entrant entrant;
    stage stage;
    size_t worker;
    bool is_repeated;
} pending_config;

/* The configs under way, oldest first. */
typedef struct pipeline {
    worker_pool *pool;
    const config_source *config_source;
    pending_config pending_configs[2 * MAX_WORKERS];
    size_t count, compiling;
    bool dry;
} pipeline;

void worker_pool_init(worker_pool *pool, const target *target, const struct target *host,
                      size_t jobs, double timeout)
{
    *pool = (struct worker_pool){.compilers = jobs,
                                 .pause_at = INFINITY,
                                 .stop_at = INFINITY,
                                 .job = {.target = *target, .host = *host},
                                 .name = target->device,
                                 .host_name = host_name()};
    for (size_t i = 0; i <= jobs; i++)
        pool->workers[i].timeout = timeout;
}

void worker_pool_stop(worker_pool *pool)
{
    for (size_t i = 0; i <= pool->compilers; i++)
        worker_stop(&pool->workers[i]);
}

void worker_pool_move(worker_pool *pool, struct remote *remote)
{
    for (uint32_t i = 0; i <= pool->compilers; i++) {
        pool->workers[i].remote = remote;
        pool->workers[i].place = i;
    }
}

ktune_status worker_pool_probe(worker_pool *pool, job_kind kind)
{
    reply reply;
    pool->job.kind = kind;
    TRY(worker_ask(&pool->workers[0], &pool->job, &reply));
    return reply.outcome.status == TRIAL_OK ? KTUNE_OK
                                            : fail(KTUNE_DEVICE_LOST, "%s", reply.outcome.detail);
}

static bool is_worth_repeating(const reply *reply)
{
    const outcome *outcome = &reply->outcome;
    return outcome->is_machines ||
           (reply->status == KTUNE_OK &&
            (outcome->status == TRIAL_CRASHED || outcome->status == TRIAL_TIMEOUT ||
             outcome->status == TRIAL_LAUNCH_ERROR));
}

ktune_status worker_pool_ask(worker_pool *pool, const job *job, reply *out_reply)
{
    out_reply->status = KTUNE_IO_ERROR; /* in case none comes */
    out_reply->outcome.is_machines = false;
    ktune_status status = worker_ask(&pool->workers[0], job, out_reply);
    if (interrupted() || !is_worth_repeating(out_reply))
        return status;
    worker_stop(&pool->workers[0]);
    return worker_ask(&pool->workers[0], job, out_reply);
}

/* 0 if the config is not legal there. */
static uint64_t key_of_programs(const worker_pool *pool, const kernel *kernel,
                                const placed_entrant *config)
{
    static program_source source;
    candidate candidate;
    launch_grid grid;
    uint64_t key = 0;
    uint8_t alignments[MAX_ARGS];
    memset(alignments, config->skew ? (int)config->skew : FULL_ALIGNMENT, sizeof alignments);
    if (candidate_enter(&candidate, kernel, &pool->job.target, &config->shape, &config->entrant,
                        alignments) != KTUNE_OK)
        return 0;
    for (size_t i = 0; i < candidate.variant->launch_count; i++) {
        const launch_spec *launch = &candidate.variant->launches[i];
        if (!launch->function && !launch->vendor &&
            describe_program(&candidate, launch, &grid, &source) == KTUNE_OK)
            key = hash_number(key, program_key(&pool->job.target, &source));
    }
    return key;
}

/* A failure shows later, when the config is run. */
static ktune_status submit_compile(worker_pool *pool, const job *job, double until, bool may_wait)
{
    reply reply;
    while (!interrupted() && seconds_now() < until) {
        for (size_t i = 1; i <= pool->compilers; i++)
            if (!pool->workers[i].busy)
                return worker_submit(&pool->workers[i], job);
        if (workers_wait(pool->workers, pool->compilers + 1, may_wait ? until : 0, &reply) ==
            NOT_SET)
            break;
    }
    return KTUNE_NOT_FOUND;
}

void worker_pool_await_compiles(worker_pool *pool)
{
    reply reply;
    for (size_t i = 1; i <= pool->compilers; i++)
        while (pool->workers[i].busy && !interrupted())
            workers_wait(pool->workers, pool->compilers + 1, INFINITY, &reply);
}

static ktune_status start_each_compile(worker_pool *pool, const kernel *kernel,
                                       const placed_entrant *configs, size_t count, double until,
                                       bool may_wait, size_t *out_compiled)
{
    uint64_t *keys = must(calloc(count + 1, sizeof *keys));
    ktune_status status = KTUNE_OK;
    job job = {.kind = JOB_COMPILE, .target = pool->job.target, .host = pool->job.host};
    job_set_kernel(&job, kernel);
    for (*out_compiled = 0; status == KTUNE_OK && *out_compiled < count;) {
        size_t next = *out_compiled, first = 0;
        keys[next] = key_of_programs(pool, kernel, &configs[next]);
        while (keys[first] != keys[next])
            first++;
        job.entrant = configs[next].entrant;
        job.setting = (setting){configs[next].shape, configs[next].skew};
        if (keys[next] && first == next)
            status = submit_compile(pool, &job, until, may_wait);
        *out_compiled += status == KTUNE_OK;
    }
    free(keys);
    return status == KTUNE_NOT_FOUND ? KTUNE_OK : status;
}

ktune_status worker_pool_compile(worker_pool *pool, const kernel *kernel,
                                 const placed_entrant *configs, size_t count, double until,
                                 size_t *out_compiled)
{
    TRY(start_each_compile(pool, kernel, configs, count, until, true, out_compiled));
    if (*out_compiled > 0)
        worker_pool_await_compiles(pool);
    return KTUNE_OK;
}

ktune_status worker_pool_start_compiles(worker_pool *pool, const kernel *kernel,
                                        const placed_entrant *configs, size_t count)
{
    return start_each_compile(pool, kernel, configs, count, INFINITY, true, &(size_t){0});
}

ktune_status worker_pool_compile_ahead(worker_pool *pool, const kernel *kernel,
                                       const placed_entrant *configs, size_t count)
{
    return start_each_compile(pool, kernel, configs, count, INFINITY, false, &(size_t){0});
}

static ktune_status submit(pipeline *pipeline, pending_config *pending_config, size_t worker,
                           stage stage)
{
    job job = pipeline->pool->job;
    job.kind = stage == STAGE_COMPILING ? JOB_COMPILE : job.kind;
    job.entrant = pending_config->entrant;
    pending_config->stage = stage;
    pending_config->worker = worker;
    return worker_submit(&pipeline->pool->workers[worker], &job);
}

static bool has_room(const pipeline *pipeline)
{
    const config_source *config_source = pipeline->config_source;
    return !pipeline->dry && pipeline->count <= pipeline->pool->compilers + 2 &&
           (!config_source->has_room ||
            config_source->has_room(config_source->state, pipeline->count));
}

/* A GPU is fed without pause. A CPU is timed only while nothing compiles, and so gets batches. */
static ktune_status start_compiles(pipeline *pipeline)
{
    worker_pool *pool = pipeline->pool;
    if (!pool->job.target.is_gpu && pipeline->count > 0)
        return KTUNE_OK;
    for (size_t i = 1; i <= pool->compilers && has_room(pipeline); i++) {
        if (pool->workers[i].busy)
            continue;
        bool found;
        pipeline->pending_configs[pipeline->count].is_repeated = false;
        TRY(pipeline->config_source->next(pipeline->config_source->state,
                                          &pipeline->pending_configs[pipeline->count].entrant,
                                          &found));
        pipeline->dry = !found;
        pipeline->compiling += found;
        if (found)
            TRY(submit(pipeline, &pipeline->pending_configs[pipeline->count++], i,
                       STAGE_COMPILING));
    }
    return KTUNE_OK;
}

static ktune_status start_measuring(pipeline *pipeline)
{
    if (pipeline->pool->workers[0].busy ||
        (!pipeline->pool->job.target.is_gpu && pipeline->compiling > 0))
        return KTUNE_OK;
    for (size_t i = 0; i < pipeline->count; i++)
        if (pipeline->pending_configs[i].stage == STAGE_READY)
            return submit(pipeline, &pipeline->pending_configs[i], 0, STAGE_MEASURING);
    return KTUNE_OK;
}

static ktune_status accept_reply(pipeline *pipeline, size_t worker, const reply *reply)
{
    const job *job = &pipeline->pool->job;
    pending_config *pending_config = pipeline->pending_configs,
                   *end = pipeline->pending_configs + pipeline->count;
    while (pending_config < end &&
           (pending_config->worker != worker || pending_config->stage == STAGE_READY))
        pending_config++;
    if (pending_config == end)
        return KTUNE_OK; /* a compile that an earlier pipeline left to finish */
    if (is_worth_repeating(reply) && !pending_config->is_repeated) {
        pending_config->is_repeated = true;
        worker_stop(&pipeline->pool->workers[worker]);
        return submit(pipeline, pending_config, worker, pending_config->stage);
    }
    TRY(reply->status);
    pipeline->compiling -= pending_config->stage == STAGE_COMPILING;
    if (pending_config->stage == STAGE_COMPILING && reply->outcome.status == TRIAL_OK) {
        pending_config->stage = STAGE_READY;
        pending_config->is_repeated = false;
        return KTUNE_OK;
    }
    entrant entrant = pending_config->entrant;
    memmove(pending_config, pending_config + 1,
            (size_t)(pipeline->pending_configs + --pipeline->count - pending_config) *
                sizeof *pending_config);
    /* The GPU need not wait while this result is stored, or while other devices are served. */
    if (job->target.is_gpu && seconds_now() < pipeline->pool->pause_at)
        TRY(start_measuring(pipeline));
    return pipeline->config_source->done
               ? pipeline->config_source->done(pipeline->config_source->state, &entrant,
                                               &reply->outcome)
               : KTUNE_OK;
}

static ktune_status run_pipeline(pipeline *pipeline, bool *out_paused)
{
    reply reply;
    worker_pool *pool = pipeline->pool;
    while (!interrupted() && seconds_now() < pool->stop_at) {
        bool pausing = seconds_now() >= pool->pause_at;
        *out_paused = pausing && !pool->workers[0].busy;
        if (!pausing) {
            TRY(start_compiles(pipeline));
            TRY(start_measuring(pipeline));
        }
        if (*out_paused || (pipeline->dry && pipeline->count == 0))
            break;
        double wake =
            fmin(fmin(pool->stop_at, pausing ? INFINITY : pool->pause_at), seconds_now() + 0.5);
        int worker = workers_wait(pool->workers, pool->compilers + 1, wake, &reply);
        if (worker != NOT_SET)
            TRY(accept_reply(pipeline, (size_t)worker, &reply));
        if (pipeline->config_source->tick)
            pipeline->config_source->tick(pipeline->config_source->state);
    }
    return KTUNE_OK;
}

ktune_status worker_pool_run(worker_pool *pool, const config_source *config_source)
{
    pipeline pipeline = {.pool = pool, .config_source = config_source};
    bool paused = false;
    ktune_status status = run_pipeline(&pipeline, &paused);
    for (size_t i = 0; !paused && i < pipeline.count; i++)
        if (pipeline.pending_configs[i].stage != STAGE_READY &&
            pool->workers[pipeline.pending_configs[i].worker].busy)
            worker_stop(&pool->workers[pipeline.pending_configs[i].worker]);
    return status;
}
