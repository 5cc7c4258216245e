/* The worker's side. Only workers touch drivers, so nothing that a driver or a kernel does can
 * end the tuner. */
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "backends/survey.h"
#include "runtime/shipped.h"
#include "tuner/foreign/t1.h"
#include "tuner/measure/failure.h"
#include "tuner/measure/product.h"
#include "tuner/measure/rematch.h"
#include "tuner/worker/pin.h"
#include "tuner/worker/protocol.h"

enum { MOST_LOADED = 512 };

typedef struct server {
    progress *progress;
    const kernel *kernel;
    context *context;
    rig rig, host_rig, peer_rig;
    fixture fixture;
    duel duel;
    rematch rematch;
    product_bench products;
} server;

static ktune_status find_kernel(server *server, const job *job)
{
    if (job->built_in_dtype) {
        server->kernel = kernel_find(built_in_kernels, job->kernel, job->built_in_dtype);
    } else if (!server->kernel || !server->kernel->path ||
               strcmp(server->kernel->path, job->kernel) != 0) {
        const manifest *manifest;
        TRY(users_manifest_load(job->kernel, &manifest));
        server->kernel = &manifest->kernel;
    }
    return KTUNE_OK;
}

/* Tuners on one machine take turns at a device. On a CPU, compiles wait for timing too. */
static void lock_device(server *server, const job *job)
{
    const target *target = &job->target;
    if (server->progress->lock < 0) {
        char path[PATH_MAX];
        const char *folder = getenv("KTUNE_LOCK_DIR");
        SET_TEXT(path, "%s/ktune-%s.lock", folder && *folder ? folder : "/tmp",
                 !target->is_gpu          ? "cpu"
                 : target->pci_address[0] ? target->pci_address
                                          : target->device);
        server->progress->lock = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (server->progress->lock < 0 &&
            (server->progress->lock =
                 open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0444)) >= 0)
            fchmod(server->progress->lock, 0444);
    }
    progress_take_turn(server->progress,
                       job->kind == JOB_COMPILE || job->kind == JOB_PRODUCT ? LOCK_SH : LOCK_EX,
                       STEP_SETUP);
}

static ktune_status open_rig(server *server, const target *target, rig *host, rig *out_rig)
{
    context *context;
    queue *queue;
    if (out_rig->queue)
        return KTUNE_OK;
    TRY(context_open(target, NULL, NULL, &context));
    context->loads_afresh = true;
    TRY(queue_open(context, NULL, &queue));
    return rig_init(out_rig, queue, host, server->progress);
}

/* The cpu backend's rig is its own host. */
static ktune_status open_host(server *server, const job *job, rig **out_host)
{
    *out_host = strcmp(job->target.backend, job->host.backend) == 0 ? NULL : &server->host_rig;
    return *out_host ? open_rig(server, &job->host, NULL, *out_host) : KTUNE_OK;
}

static ktune_status compile(server *server, const job *job, outcome *out_outcome)
{
    if (!server->context) {
        /* A compiler frees all its memory each time, and would have to fault it in again. */
        mallopt(M_MMAP_THRESHOLD, 32 * MIB);
        mallopt(M_TRIM_THRESHOLD, 512 * MIB);
        TRY(context_open(&job->target, NULL, NULL, &server->context));
    }
    candidate candidate;
    uint8_t alignments[MAX_ARGS];
    memset(alignments, job->setting.skew ? (int)job->setting.skew : FULL_ALIGNMENT,
           sizeof alignments);
    const kernel *kernel = server->kernel;
    size_t index = job->entrant.variant;
    candidate_init(&candidate, kernel,
                   index == THE_REFERENCE ? kernel->reference : &kernel->variants[index],
                   &job->target, &job->setting.shape);
    candidate_choose(&candidate, &job->entrant.config);
    candidate_align(&candidate, alignments);
    progress_begin(server->progress, STEP_COMPILE);
    return blame(call_precompile(&candidate, server->context), STEP_COMPILE, out_outcome);
}

static ktune_status prepare_fixture(server *server, const job *job)
{
    fixture *fixture = &server->fixture;
    // NOLINTNEXTLINE: it has no padding
    bool is_same = memcmp(&fixture->setting, &job->setting, sizeof job->setting) == 0;
    if (fixture->kernel == server->kernel && is_same)
        return KTUNE_OK;
    fixture_free(fixture);
    ktune_status status = fixture_create(&server->rig, server->kernel, &job->setting, fixture);
    if (status != KTUNE_OK)
        fixture_free(fixture);
    return status;
}

static ktune_status hold_rematch(server *server, const job *job, reply *reply)
{
    if (!server->rematch.catalogs->target)
        TRY(rematch_open(
            (const char *[]){input_find(OLD_TABLE)->data, input_find(BENCH_TABLE)->data},
            rig_target(&server->rig), &server->rematch));
    return rematch_run(&server->rematch, &server->fixture, job->cache, &reply->rematch,
                       &reply->outcome);
}

static ktune_status try_configs(server *server, const job *job, reply *reply)
{
    reply->outcome = (outcome){0};
    TRY(prepare_fixture(server, job));
    if (job->kind == JOB_PREPARE) {
        reply->facts = server->fixture.facts;
        return KTUNE_OK;
    }
    if (job->kind == JOB_CHECK)
        return trial_check_often(&server->fixture, &job->entrant, &job->repeats, &reply->outcome);
    if (job->kind == JOB_TRIAL)
        return trial_run(&server->fixture, &job->entrant, job->cache, job->best_us,
                         &reply->outcome);
    if (job->kind == JOB_REMATCH)
        return hold_rematch(server, job, reply);
    return final_run(&server->fixture, &job->final, job->cache, &reply->final, &reply->outcome);
}

/* A wild write, by this config or an earlier one, may have spoilt what a user's kernel is compared
 * with. Then the verdict is taken from a new fixture, and this one is not used again. */
static ktune_status try_on_sound_data(server *server, const job *job, reply *reply)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        bool is_intact = true;
        TRY(try_configs(server, job, reply));
        if (reply->outcome.status == TRIAL_WRONG)
            TRY(fixture_is_intact(&server->fixture, &is_intact));
        if (is_intact)
            break;
        fixture_free(&server->fixture);
    }
    return KTUNE_OK;
}

static ktune_status probe(rig *rig)
{
    TRY(rig_fill(rig, rig->found, sizeof(float), KTUNE_F32, 1));
    return backend_of(rig->queue)->wait(rig->queue);
}

static ktune_status measure(server *server, const job *job, reply *reply)
{
    rig *host;
    /* Before the driver starts its threads. Compiles gain nothing from it, and keep every core. */
    if (job->is_one_of_several && !server->rig.queue)
        pin_near(&job->target);
    TRY(open_host(server, job, &host));
    TRY(open_rig(server, &job->target, host, &server->rig));
    lock_device(server, job);
    if (job->kind == JOB_PROBE)
        return probe(&server->rig);
    if (job->kind == JOB_PEAKS)
        return peaks_measure(&server->rig, &reply->peaks);
    TRY(backend_of(server->rig.queue)->wait(server->rig.queue));
    /* A user's kernel may keep state, and so is loaded afresh for each long series of launches. */
    bool is_series = job->kind == JOB_TRIAL || job->kind == JOB_FINAL || job->repeats.least > 1;
    if ((server->kernel->path && is_series) || server->rig.programs.compiles > MOST_LOADED)
        program_cache_clear(&server->rig.programs);
    return try_on_sound_data(server, job, reply);
}

static ktune_status open_duel(server *server, const job *job)
{
    duel *duel = &server->duel;
    table table;
    ktune_device *device;
    rig *host;
    TRY(table_parse("the table", input_find(BENCH_TABLE)->data, &table));
    if (!job->without_shipped_tables)
        TRY(table_add_shipped(&table, &job->target));
    table.definition_count = 0; /* the kernel is the one that the fixture is made for */
    TRY(device_create(&job->target, NULL, NULL, &table, (const kernel *[]){server->kernel, NULL},
                      &device));
    TRY(ktune_queue_create(device, &duel->queue));
    TRY(open_host(server, job, &host));
    TRY(rig_init(&server->rig, duel->queue->queue, host, server->progress));
    duel->rig = duel->peer_rig = &server->rig;
    if (strcmp(job->peer_target.backend, job->target.backend) == 0)
        return KTUNE_OK;
    duel->peer_rig = &server->peer_rig;
    return open_rig(server, &job->peer_target, server->rig.host, duel->peer_rig);
}

/* The job's kernel tells the types. */
static ktune_status check_product(server *server, const job *job)
{
    product_bench *bench = &server->products;
    if (!bench->queue) {
        TRY(device_create(&job->target, NULL, NULL, &(table){0}, built_in_kernels, &bench->device));
        TRY(product_create_buffers(bench));
        TRY(ktune_queue_create(bench->device, &bench->queue));
    }
    bench->desc = (ktune_matmul_desc){.size = sizeof bench->desc,
                                      .dtype = job->built_in_dtype,
                                      .f32_result = strcmp(job->kernel, "gemm_to_f32") == 0};
    return product_check(bench, job->product, job->layouts, server->progress);
}

static ktune_status serve(server *server, const job *job, reply *reply)
{
    if (job->kind == JOB_DISCOVER)
        return survey_here(backends[job->backend], &reply->targets);
    if (job->kind == JOB_METER)
        return meter_open(&job->target, RAPL_FOLDER, &(meter){0});
    if (job->kind != JOB_PEAKS && job->kind != JOB_PROBE)
        TRY(find_kernel(server, job));
    /* Opening a GPU is slow, and so is done out of turn. */
    if (!job->target.is_gpu || job->kind == JOB_PRODUCT)
        lock_device(server, job);
    if (job->kind == JOB_COMPILE)
        return compile(server, job, &reply->outcome);
    if (job->kind == JOB_PRODUCT)
        return check_product(server, job);
    if (job->kind != JOB_DUEL)
        return measure(server, job, reply);
    if (!server->duel.queue)
        TRY(open_duel(server, job));
    lock_device(server, job);
    rival rival = {job->peer_is_copy ? NULL : server->kernel, job->peer_shape, job->entrant};
    if (job->stand_in_dtype)
        rival.kernel = kernel_find(built_in_kernels, job->stand_in, job->stand_in_dtype);
    return duel_run(&server->duel, server->kernel, &job->setting.shape, &rival,
                    job->cache != CACHE_WARM, &reply->duel);
}

/* Takes a compiler that the worker started along with it. */
static void end_group(int signal)
{
    (void)signal;
    kill(0, SIGKILL);
}

/* The tuner may have sent a job and died before the worker asked to be told of its death. */
static bool tuner_has_gone(void)
{
    return poll(&(struct pollfd){WORKER_SOCKET, POLLRDHUP, 0}, 1, 0) > 0;
}

int worker_main(void)
{
    static server server;
    static job job;
    static reply reply;
    blob inputs;
    server.progress =
        mmap(NULL, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_PROGRESS, 0);
    if (server.progress == MAP_FAILED || getpgrp() != getpid() ||
        descriptor_read(WORKER_INPUTS, SIZE_MAX, &inputs) != KTUNE_OK)
        return 2;
    server.progress->lock = -1;
    input_restore(inputs);
    blob_free(&inputs);
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* Drivers install handlers of their own for the usual signals. */
    signal(SIGRTMAX - 1, end_group);
    prctl(PR_SET_PDEATHSIG, SIGRTMAX - 1);
    prctl(PR_SET_NAME, "ktune-worker");

    while (recv(WORKER_SOCKET, &job, sizeof job, 0) == sizeof job && !tuner_has_gone()) {
        memset(&reply, 0, sizeof reply);
        reply.status = serve(&server, &job, &reply);
        flock(server.progress->lock, LOCK_UN);
        if (reply.status != KTUNE_OK) {
            SET_TEXT(reply.outcome.detail, "%s", ktune_last_error());
            reply.outcome.is_machines =
                reply.status == KTUNE_OUT_OF_MEMORY || is_machines_failure(reply.outcome.detail);
            reply.outcome.taints =
                reply.status != KTUNE_INVALID && reply.status != KTUNE_UNSUPPORTED;
        }
        send(WORKER_SOCKET, &reply, sizeof reply, MSG_NOSIGNAL);
    }
    _exit(0); /* a driver's own exit handlers may hang */
}
