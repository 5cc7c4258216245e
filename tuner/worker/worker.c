#include "tuner/worker/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/support/compiler.h"
#include "backends/support/file.h"
#include "tuner/manifest/input.h"
#include "tuner/measure/failure.h"
#include "tuner/worker/turns.h"

#define SETUP_SECONDS 120
#define REFERENCE_SECONDS 1800
#define POLL_SECONDS 0.25
#define LONG_WAIT_SECONDS 2
#define JOBS_PER_PROCESS 2000 /* drivers leak, and host kernels stay loaded */
#define LOG_BYTES (MAX_MESSAGE / 4)

static double waiting_ends_at = INFINITY, waiting_seconds;

void stop_waiting_at(double time)
{
    waiting_ends_at = time;
}

double seconds_spent_waiting(void)
{
    return waiting_seconds;
}

/* An interrupt wakes only one thread, hence the limit. The turn may be long in coming back, and a
 * worker that has replied by then is not late, hence the second look. */
bool poll_in_turn(struct pollfd *descriptors, size_t count, double until)
{
    turn_leave();
    poll(descriptors, count, (int)ceil(fmin(fmax(until - seconds_now(), 0), POLL_SECONDS) * 1e3));
    turn_take();
    return poll(descriptors, count, 0) >= 0;
}

void job_set_kernel(job *job, const kernel *kernel)
{
    SET_TEXT(job->kernel, "%s", kernel->path ? kernel->path : kernel->name);
    job->built_in_dtype = kernel->path ? 0 : kernel->dtype;
}

/* Starts this very program again, in a process group of its own. It must be by exec: a child that
 * is only forked hangs in OpenCL. `shared` is what it gets as WORKER_SOCKET and onwards. */
static ktune_status spawn(worker *worker, const int shared[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, worker->log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, worker->log, STDERR_FILENO);
    int lifted[3]; /* above their places, so that none overwrites another */
    for (int i = 0; i < 3; i++) {
        lifted[i] = fcntl(shared[i], F_DUPFD_CLOEXEC, WORKER_DESCRIPTORS);
        posix_spawn_file_actions_adddup2(&actions, lifted[i], WORKER_SOCKET + i);
    }
    char *const words[] = {program_invocation_name, WORKER_FLAG, NULL};
    int error = posix_spawn(&worker->pid, "/proc/self/exe", &actions, &attributes, words, environ);
    for (int i = 0; i < 3; i++)
        close(lifted[i]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error ? fail(KTUNE_IO_ERROR, "cannot start a worker: %s", strerror(error)) : KTUNE_OK;
}

static ktune_status start(worker *worker)
{
    blob inputs;
    int ends[2], shared[3];
    TRY(input_save(&inputs));
    ktune_status status = memory_file_create(inputs.data, inputs.size, &shared[2]);
    blob_free(&inputs);
    TRY(status);
    TRY(memory_file_create(&(progress){0}, sizeof(progress), &shared[1]));
    TRY(memory_file_create("", 0, &worker->log));
    fcntl(worker->log, F_SETFL, O_APPEND);
    worker->progress =
        mmap(NULL, sizeof(progress), PROT_READ | PROT_WRITE, MAP_SHARED, shared[1], 0);
    if (worker->progress == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(KTUNE_IO_ERROR, "cannot reach a worker: %s", strerror(errno));
    worker->socket = ends[0];
    shared[0] = ends[1];
    status = spawn(worker, shared);
    for (int i = 0; i < 3; i++)
        close(shared[i]);
    return status;
}

/* Gives the process's wait status. */
static int end_process(worker *worker)
{
    int outcome = 0;
    kill(-worker->pid, SIGKILL);
    while (waitpid(worker->pid, &outcome, 0) < 0 && errno == EINTR) {
    }
    close(worker->socket);
    close(worker->log);
    munmap(worker->progress, sizeof(progress));
    worker->pid = 0;
    worker->busy = false;
    return outcome;
}

void worker_stop(worker *worker)
{
    if (worker->remote)
        worker->remote->stop(worker);
    else if (worker->pid)
        end_process(worker);
}

ktune_status worker_submit(worker *worker, const job *job)
{
    if (worker->remote) {
        worker->remote->submit(worker, job);
        return KTUNE_OK;
    }
    /* One that has died while idle did so through no fault of this job. */
    if (worker->pid && poll(&(struct pollfd){worker->socket, POLLRDHUP, 0}, 1, 0) > 0)
        worker_stop(worker);
    if (++worker->jobs % JOBS_PER_PROCESS == 0)
        worker_stop(worker);
    if (!worker->pid)
        TRY(start(worker));
    if (ftruncate(worker->log, 0) != 0)
        return fail(KTUNE_IO_ERROR, "cannot empty a worker's log: %s", strerror(errno));
    progress_begin(worker->progress, STEP_SETUP);
    worker->busy = true;
    worker->patience = job->patience;
    SET_TEXT(worker->device, "%s", job->target.device);
    send(worker->socket, job, sizeof *job,
         MSG_NOSIGNAL); /* a failure shows as the worker's death */
    return KTUNE_OK;
}

static double allowance(const worker *worker, worker_step step)
{
    if (step == STEP_WAITING)
        return fmax(waiting_ends_at - worker->progress->since,
                    waiting_seconds > 0 ? POLL_SECONDS : LONG_WAIT_SECONDS + 1);
    if (worker->patience > 0 && (step == STEP_REFERENCE || step == STEP_DEFAULT))
        return worker->patience;
    if (step == STEP_REFERENCE || step == STEP_REFINE)
        return fmax(REFERENCE_SECONDS, worker->timeout);
    return step == STEP_SETUP || step == STEP_PROBE ? fmax(SETUP_SECONDS, worker->timeout)
                                                    : worker->timeout;
}

static double deadline(const worker *worker)
{
    /* A worker sets the time before the step, so this order never gives a new step an old time. */
    worker_step step = worker->progress->step;
    return allowance(worker, step) + worker->progress->since;
}

/* Ends a worker that has died or is late, and writes the reply that it could not. */
static void bury(worker *worker, bool late, reply *out_reply)
{
    static const char *const doings[] = {
        [STEP_SETUP] = "the worker",
        [STEP_WAITING] = "the worker",
        [STEP_REFERENCE] = "the reference",
        [STEP_DEFAULT] = "the default config, which is the reference,",
        [STEP_COMPILE] = "the compile",
        [STEP_LAUNCH] = "the launch",
        [STEP_PROBE] = "the check after the launch",
        [STEP_REFINE] = "a result missed its bound, and the reference on nearby inputs"};
    worker_step step = (unsigned)worker->progress->step % COUNT_OF(doings);
    char log[LOG_BYTES] = "";
    if (pread(worker->log, log, sizeof log - 1, 0) < 0)
        log[0] = '\0';
    double allowed = allowance(worker, step);
    int ending = end_process(worker);

    memset(out_reply, 0, sizeof *out_reply);
    outcome *outcome = &out_reply->outcome;
    out_reply->status = step >= STEP_COMPILE ? KTUNE_OK : KTUNE_DEVICE_LOST;
    outcome->status = late                   ? TRIAL_TIMEOUT
                      : step == STEP_COMPILE ? TRIAL_COMPILE_ERROR
                                             : TRIAL_CRASHED;
    if (late && step == STEP_WAITING)
        SET_TEXT(outcome->detail, "another tuner held %s until the budget had run out",
                 worker->device);
    else if (late)
        SET_TEXT(outcome->detail, "%s took over %g s", doings[step], allowed);
    else if (WIFSIGNALED(ending))
        SET_TEXT(outcome->detail, "%s ended with signal %d (%s)", doings[step], WTERMSIG(ending),
                 strsignal(WTERMSIG(ending)));
    else
        SET_TEXT(outcome->detail, "%s exited with status %d", doings[step], WEXITSTATUS(ending));
    text_append(outcome->detail, sizeof outcome->detail, log[0] ? "\n%s" : "%s", log);
    outcome->is_machines =
        !late && ((WIFSIGNALED(ending) && is_signal_from_outside(WTERMSIG(ending))) ||
                  (step == STEP_COMPILE && is_machines_failure(log)));
}

/* Tuners that share a device wait briefly all the time, which is not worth a word. */
static void note_waiting(worker *worker)
{
    double now = seconds_now(), since = worker->progress->since;
    if (worker->progress->step != STEP_WAITING || now - since < LONG_WAIT_SECONDS)
        return;
    if (waiting_seconds == 0)
        fprintf(stderr, "%swaiting for another tuner on this machine to finish with %s\n",
                isatty(STDERR_FILENO) ? "\r\033[K" : "", worker->device);
    static double noted_until;
    waiting_seconds += now - fmax(since, noted_until);
    noted_until = now;
}

static bool collect(worker *worker, bool readable, reply *out_reply)
{
    /* The log is in memory, and a kernel may print without end. */
    if (lseek(worker->log, 0, SEEK_END) > LOG_BYTES && ftruncate(worker->log, LOG_BYTES) != 0)
        kill(-worker->pid, SIGKILL);
    note_waiting(worker);
    if (!readable && seconds_now() < deadline(worker))
        return false;
    worker->entrant = worker->progress->entrant;
    if (!readable || recv(worker->socket, out_reply, sizeof *out_reply, 0) != sizeof *out_reply)
        bury(worker, !readable, out_reply);
    worker->busy = false;
    if (out_reply->outcome.taints)
        worker_stop(worker);
    if (out_reply->status != KTUNE_OK)
        set_error("%s", out_reply->outcome.detail);
    return true;
}

int workers_watch(worker *workers, size_t count, double until, int bell, reply *out_reply)
{
    struct pollfd sockets[count + 1];
    sockets[count] = (struct pollfd){bell, POLLIN, 0};
    do {
        double wake = until;
        for (size_t i = 0; i < count; i++) {
            sockets[i] = (struct pollfd){workers[i].busy ? workers[i].socket : -1, POLLIN, 0};
            wake = workers[i].busy ? fmin(wake, deadline(&workers[i])) : wake;
        }
        if (!poll_in_turn(sockets, count + 1, wake))
            continue;
        for (size_t i = 0; i < count && !interrupted(); i++)
            if (workers[i].busy && collect(&workers[i], sockets[i].revents != 0, out_reply))
                return (int)i;
    } while (!interrupted() && seconds_now() < until && !sockets[count].revents);
    return NOT_SET;
}

int workers_wait(worker *workers, size_t count, double until, reply *out_reply)
{
    return workers->remote ? workers->remote->wait(workers, count, until, out_reply)
                           : workers_watch(workers, count, until, -1, out_reply);
}

ktune_status worker_ask(worker *worker, const job *job, reply *out_reply)
{
    TRY(worker_submit(worker, job));
    if (workers_wait(worker, 1, INFINITY, out_reply) != NOT_SET)
        return out_reply->status;
    worker_stop(worker);
    return fail(KTUNE_IO_ERROR, "interrupted");
}
