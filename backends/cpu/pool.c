/* The caller of pool_run publishes a job and works on it too. It waits for tasks, never for
 * threads, so a worker that wakes late delays nobody. Waiters spin briefly and then sleep on a
 * futex: a condition variable would make the woken threads queue for its mutex. */
#include "backends/cpu/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "backends/cpu/cores.h"
#include "backends/support/forks.h"
#include "backends/support/spin.h"

enum { CACHE_LINE = 64, SPIN_NANOSECONDS = 100 * 1000, SPINS_PER_CLOCK_READ = 32 };

/* A count of occurrences, which threads can wait to see change. */
typedef struct event {
    alignas(CACHE_LINE) atomic_uint count;
    atomic_uint sleepers;
} event;

typedef struct job {
    /* Only a thread that holds an unfinished task reads the plain fields, so they can't change
     * under it. */
    alignas(CACHE_LINE) void (*task)(void *data, size_t index);
    void *data;
    size_t count;
    atomic_size_t unclaimed, unfinished;
} job;

struct pool {
    job job;
    event posted, finished;
    atomic_bool held, stopping;
    size_t worker_count;
    pthread_t *workers;
    uint32_t generation; /* of the process that has the workers */
};

static int64_t now_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool changes_soon(event *awaited, unsigned seen)
{
    int64_t deadline = now_nanoseconds() + SPIN_NANOSECONDS;
    do {
        for (int spin = 0; spin < SPINS_PER_CLOCK_READ; spin++) {
            if (atomic_load(&awaited->count) != seen)
                return true;
            relax();
        }
    } while (now_nanoseconds() < deadline);
    return false;
}

static void event_wait(event *awaited, unsigned seen)
{
    if (changes_soon(awaited, seen))
        return;
    atomic_fetch_add(&awaited->sleepers, 1);
    while (atomic_load(&awaited->count) == seen)
        syscall(SYS_futex, &awaited->count, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    atomic_fetch_sub(&awaited->sleepers, 1);
}

static void event_signal(event *occurred, size_t most_to_wake)
{
    int wake = most_to_wake < INT_MAX ? (int)most_to_wake : INT_MAX;
    atomic_fetch_add(&occurred->count, 1);
    if (atomic_load(&occurred->sleepers) > 0)
        syscall(SYS_futex, &occurred->count, FUTEX_WAKE_PRIVATE, wake, NULL, NULL, 0);
}

/* Counting down lets a thread claim a task without knowing which job is current. */
static bool claim_task(job *current, size_t *out_index)
{
    size_t left = atomic_load(&current->unclaimed);
    while (left > 0) {
        if (atomic_compare_exchange_weak(&current->unclaimed, &left, left - 1)) {
            *out_index = current->count - left;
            return true;
        }
    }
    return false;
}

static void run_tasks(pool *self)
{
    size_t index;
    while (claim_task(&self->job, &index)) {
        self->job.task(self->job.data, index);
        if (atomic_fetch_sub(&self->job.unfinished, 1) == 1)
            event_signal(&self->finished, 1);
    }
}

static void *work(void *argument)
{
    pool *self = argument;
    for (;;) {
        unsigned seen = atomic_load(&self->posted.count);
        if (atomic_load(&self->stopping))
            return NULL;
        run_tasks(self);
        event_wait(&self->posted, seen);
    }
}

/* The workers inherit a full signal mask, so the program's handlers run on its own threads. */
static bool start_workers(pool *self, size_t count)
{
    sigset_t all;
    sigset_t previous;
    cpu_set_t cores;
    cores_allowed(&cores);
    self->generation = process_generation();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    while (self->worker_count < count &&
           pthread_create(&self->workers[self->worker_count], NULL, work, self) == 0)
        pthread_setaffinity_np(self->workers[self->worker_count++], sizeof cores, &cores);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return self->worker_count == count;
}

/* A forked child has none of its parent's threads. */
static void restart_workers(pool *self)
{
    size_t count = self->worker_count;
    self->worker_count = 0;
    atomic_store(&self->posted.sleepers, 0);
    start_workers(self, count);
}

pool *pool_create(size_t threads)
{
    pool *self = aligned_alloc(alignof(pool), sizeof *self);
    if (!self)
        return NULL;
    memset(self, 0, sizeof *self);
    if (threads <= 1)
        return self;
    self->workers = calloc(threads - 1, sizeof *self->workers);
    if (!self->workers || !start_workers(self, threads - 1)) {
        pool_destroy(self);
        return NULL;
    }
    return self;
}

void pool_destroy(pool *self)
{
    if (!self)
        return;
    atomic_store(&self->stopping, true);
    event_signal(&self->posted, self->worker_count);
    for (size_t i = 0; self->generation == process_generation() && i < self->worker_count; i++)
        pthread_join(self->workers[i], NULL);
    free(self->workers);
    free(self);
}

void pool_run(void *handle, void (*task)(void *data, size_t index), void *data, size_t count)
{
    pool *self = handle;
    if (count <= 1 || self->worker_count == 0 || atomic_exchange(&self->held, true)) {
        for (size_t index = 0; index < count; index++)
            task(data, index);
        return;
    }

    if (self->generation != process_generation())
        restart_workers(self);
    unsigned jobs_finished = atomic_load(&self->finished.count);
    self->job.task = task;
    self->job.data = data;
    self->job.count = count;
    atomic_store(&self->job.unfinished, count);
    atomic_store(&self->job.unclaimed, count);
    event_signal(&self->posted, count - 1);

    run_tasks(self);
    event_wait(&self->finished, jobs_finished);
    atomic_store(&self->held, false);
}
