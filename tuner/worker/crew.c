#include "tuner/worker/crew.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/hash.h"
#include "tuner/support/memory.h"
#include "tuner/worker/discover.h"

typedef enum stage { STAGE_COMPILING, STAGE_READY, STAGE_MEASURING } stage;

typedef struct ticket {
    entrant entrant;
    stage stage;
    size_t worker;
    bool is_repeated;
} ticket;

/* The configs under way, oldest first. */
typedef struct line {
    crew *crew;
    const feed *feed;
    ticket tickets[2 * MAX_WORKERS];
    size_t count, compiling;
    bool dry;
} line;

void crew_init(crew *crew, const target *target, const struct target *host, size_t jobs,
               double timeout)
{
    *crew = (struct crew){.compilers = jobs,
                          .pause_at = INFINITY,
                          .stop_at = INFINITY,
                          .job = {.target = *target, .host = *host},
                          .name = target->device,
                          .host_name = host_name()};
    for (size_t i = 0; i <= jobs; i++)
        crew->workers[i].timeout = timeout;
}

void crew_stop(crew *crew)
{
    for (size_t i = 0; i <= crew->compilers; i++)
        worker_stop(&crew->workers[i]);
}

void crew_move(crew *crew, struct remote *remote)
{
    for (uint32_t i = 0; i <= crew->compilers; i++) {
        crew->workers[i].remote = remote;
        crew->workers[i].place = i;
    }
}

ktune_status crew_probe(crew *crew)
{
    reply reply;
    crew->job.kind = JOB_PROBE;
    TRY(worker_ask(&crew->workers[0], &crew->job, &reply));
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

ktune_status crew_ask(crew *crew, const job *job, reply *out_reply)
{
    out_reply->status = KTUNE_IO_ERROR; /* in case none comes */
    out_reply->outcome.is_machines = false;
    ktune_status status = worker_ask(&crew->workers[0], job, out_reply);
    if (interrupted() || !is_worth_repeating(out_reply))
        return status;
    worker_stop(&crew->workers[0]);
    return worker_ask(&crew->workers[0], job, out_reply);
}

/* 0 if the config is not legal there. */
static uint64_t key_of_programs(const crew *crew, const kernel *kernel,
                                const placed_entrant *config)
{
    static program_source source;
    candidate candidate;
    launch_grid grid;
    uint64_t key = 0;
    uint8_t alignments[MAX_ARGS];
    memset(alignments, config->skew ? (int)config->skew : FULL_ALIGNMENT, sizeof alignments);
    if (candidate_enter(&candidate, kernel, &crew->job.target, &config->shape, &config->entrant,
                        alignments) != KTUNE_OK)
        return 0;
    for (size_t i = 0; i < candidate.variant->launch_count; i++) {
        const launch_spec *launch = &candidate.variant->launches[i];
        if (!launch->function && !launch->vendor &&
            describe_program(&candidate, launch, &grid, &source) == KTUNE_OK)
            key = hash_number(key, program_key(&crew->job.target, &source));
    }
    return key;
}

/* A failure shows later, when the config is run. */
static ktune_status submit_compile(crew *crew, const job *job, double until, bool may_wait)
{
    reply reply;
    while (!interrupted() && seconds_now() < until) {
        for (size_t i = 1; i <= crew->compilers; i++)
            if (!crew->workers[i].busy)
                return worker_submit(&crew->workers[i], job);
        if (workers_wait(crew->workers, crew->compilers + 1, may_wait ? until : 0, &reply) ==
            NOT_SET)
            break;
    }
    return KTUNE_NOT_FOUND;
}

void crew_await_compiles(crew *crew)
{
    reply reply;
    for (size_t i = 1; i <= crew->compilers; i++)
        while (crew->workers[i].busy && !interrupted())
            workers_wait(crew->workers, crew->compilers + 1, INFINITY, &reply);
}

static ktune_status start_each_compile(crew *crew, const kernel *kernel,
                                       const placed_entrant *configs, size_t count, double until,
                                       bool may_wait, size_t *out_compiled)
{
    uint64_t *keys = must(calloc(count + 1, sizeof *keys));
    ktune_status status = KTUNE_OK;
    job job = {.kind = JOB_COMPILE, .target = crew->job.target, .host = crew->job.host};
    job_set_kernel(&job, kernel);
    for (*out_compiled = 0; status == KTUNE_OK && *out_compiled < count;) {
        size_t next = *out_compiled, first = 0;
        keys[next] = key_of_programs(crew, kernel, &configs[next]);
        while (keys[first] != keys[next])
            first++;
        job.entrant = configs[next].entrant;
        job.setting = (setting){configs[next].shape, configs[next].skew};
        if (keys[next] && first == next)
            status = submit_compile(crew, &job, until, may_wait);
        *out_compiled += status == KTUNE_OK;
    }
    free(keys);
    return status == KTUNE_NOT_FOUND ? KTUNE_OK : status;
}

ktune_status crew_compile(crew *crew, const kernel *kernel, const placed_entrant *configs,
                          size_t count, double until, size_t *out_compiled)
{
    TRY(start_each_compile(crew, kernel, configs, count, until, true, out_compiled));
    if (*out_compiled > 0)
        crew_await_compiles(crew);
    return KTUNE_OK;
}

ktune_status crew_start_compiles(crew *crew, const kernel *kernel, const placed_entrant *configs,
                                 size_t count)
{
    return start_each_compile(crew, kernel, configs, count, INFINITY, true, &(size_t){0});
}

ktune_status crew_compile_ahead(crew *crew, const kernel *kernel, const placed_entrant *configs,
                                size_t count)
{
    return start_each_compile(crew, kernel, configs, count, INFINITY, false, &(size_t){0});
}

static ktune_status submit(line *line, ticket *ticket, size_t worker, stage stage)
{
    job job = line->crew->job;
    job.kind = stage == STAGE_COMPILING ? JOB_COMPILE : job.kind;
    job.entrant = ticket->entrant;
    ticket->stage = stage;
    ticket->worker = worker;
    return worker_submit(&line->crew->workers[worker], &job);
}

static bool has_room(const line *line)
{
    const feed *feed = line->feed;
    return !line->dry && line->count <= line->crew->compilers + 2 &&
           (!feed->has_room || feed->has_room(feed->state, line->count));
}

/* A GPU is fed without pause. A CPU is timed only while nothing compiles, and so gets batches. */
static ktune_status start_compiles(line *line)
{
    crew *crew = line->crew;
    if (!crew->job.target.is_gpu && line->count > 0)
        return KTUNE_OK;
    for (size_t i = 1; i <= crew->compilers && has_room(line); i++) {
        if (crew->workers[i].busy)
            continue;
        bool found;
        line->tickets[line->count].is_repeated = false;
        TRY(line->feed->next(line->feed->state, &line->tickets[line->count].entrant, &found));
        line->dry = !found;
        line->compiling += found;
        if (found)
            TRY(submit(line, &line->tickets[line->count++], i, STAGE_COMPILING));
    }
    return KTUNE_OK;
}

static ktune_status start_measuring(line *line)
{
    if (line->crew->workers[0].busy || (!line->crew->job.target.is_gpu && line->compiling > 0))
        return KTUNE_OK;
    for (size_t i = 0; i < line->count; i++)
        if (line->tickets[i].stage == STAGE_READY)
            return submit(line, &line->tickets[i], 0, STAGE_MEASURING);
    return KTUNE_OK;
}

static ktune_status accept_reply(line *line, size_t worker, const reply *reply)
{
    const job *job = &line->crew->job;
    ticket *ticket = line->tickets, *end = line->tickets + line->count;
    while (ticket < end && (ticket->worker != worker || ticket->stage == STAGE_READY))
        ticket++;
    if (ticket == end)
        return KTUNE_OK; /* a compile that an earlier line left to finish */
    if (is_worth_repeating(reply) && !ticket->is_repeated) {
        ticket->is_repeated = true;
        worker_stop(&line->crew->workers[worker]);
        return submit(line, ticket, worker, ticket->stage);
    }
    TRY(reply->status);
    line->compiling -= ticket->stage == STAGE_COMPILING;
    if (ticket->stage == STAGE_COMPILING && reply->outcome.status == TRIAL_OK) {
        ticket->stage = STAGE_READY;
        ticket->is_repeated = false;
        return KTUNE_OK;
    }
    entrant entrant = ticket->entrant;
    memmove(ticket, ticket + 1, (size_t)(line->tickets + --line->count - ticket) * sizeof *ticket);
    /* With many devices to serve, it may be a while before this one gets its turn again. */
    if (job->is_one_of_several && job->target.is_gpu && seconds_now() < line->crew->pause_at)
        TRY(start_measuring(line));
    return line->feed->done ? line->feed->done(line->feed->state, &entrant, &reply->outcome)
                            : KTUNE_OK;
}

static ktune_status run_line(line *line, bool *out_paused)
{
    reply reply;
    crew *crew = line->crew;
    while (!interrupted() && seconds_now() < crew->stop_at) {
        bool pausing = seconds_now() >= crew->pause_at;
        *out_paused = pausing && !crew->workers[0].busy;
        if (!pausing) {
            TRY(start_compiles(line));
            TRY(start_measuring(line));
        }
        if (*out_paused || (line->dry && line->count == 0))
            break;
        double wake =
            fmin(fmin(crew->stop_at, pausing ? INFINITY : crew->pause_at), seconds_now() + 0.5);
        int worker = workers_wait(crew->workers, crew->compilers + 1, wake, &reply);
        if (worker != NOT_SET)
            TRY(accept_reply(line, (size_t)worker, &reply));
        if (line->feed->tick)
            line->feed->tick(line->feed->state);
    }
    return KTUNE_OK;
}

ktune_status crew_run(crew *crew, const feed *feed)
{
    line line = {.crew = crew, .feed = feed};
    bool paused = false;
    ktune_status status = run_line(&line, &paused);
    for (size_t i = 0; !paused && i < line.count; i++)
        if (line.tickets[i].stage != STAGE_READY && crew->workers[line.tickets[i].worker].busy)
            worker_stop(&crew->workers[line.tickets[i].worker]);
    return status;
}
