/* The caller of pool_run publishes a job and works on it too. It waits for tasks, never for
 * threads, so a worker that wakes late delays nobody. Waiters spin briefly and then sleep on a
 * futex: a condition variable would make the woken threads queue for its mutex.
 *
 * Each thread begins with the same share of the tasks in every job, and so finds in its own cache
 * what the call before left there. */
#include "backends/cpu/pool.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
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
#include "backends/support/numbers.h"
#include "backends/support/spin.h"

enum { CACHE_LINE = 64, SPINS_PER_CLOCK_READ = 32 };
enum { SPIN_NANOSECONDS = 100 * 1000, UNYIELDING_NANOSECONDS = 3 * 1000 };

/* A count of occurrences, which threads can wait to see change. */
typedef struct event {
    alignas(CACHE_LINE) atomic_uint count;
    atomic_uint sleepers;
} event;

/* Only a thread that holds an unfinished task reads the plain fields of a job or a share, so they
 * can't change under it. */
typedef struct job {
    alignas(CACHE_LINE) void (*task)(void *data, size_t index);
    void *data;
    atomic_size_t takers; /* the first threads, which have shares */
    alignas(CACHE_LINE) atomic_size_t unfinished;
} job;

/* A thread, and its share of the job. The first is the caller. */
typedef struct seat {
    alignas(CACHE_LINE) atomic_size_t unclaimed;
    size_t end;
    pool *pool;
    pthread_t thread;
} seat;

struct pool {
    job job;
    event posted, finished;
    atomic_bool held, stopping;
    size_t worker_count;
    uint32_t generation; /* of the process that has the workers */
    seat seats[];
};

static int64_t now_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A woken worker may have taken the caller's core, and so yields as it spins. The caller does not,
 * since another program would then delay its result. */
static bool changes_soon(event *awaited, unsigned seen, bool yields)
{
    int64_t start = now_nanoseconds();
    for (int64_t spent = 0; spent < SPIN_NANOSECONDS; spent = now_nanoseconds() - start) {
        if (yields && spent > UNYIELDING_NANOSECONDS)
            sched_yield();
        for (int spin = 0; spin < SPINS_PER_CLOCK_READ; spin++) {
            if (atomic_load(&awaited->count) != seen)
                return true;
            relax();
        }
    }
    return false;
}

/* A sleeper's bit of the futex. Those of later seats are the last. */
static unsigned bit_of(size_t place)
{
    return 1U << min_u64(place, 31);
}

static void event_wait(event *awaited, unsigned seen, size_t place)
{
    if (changes_soon(awaited, seen, place > 0))
        return;
    atomic_fetch_add(&awaited->sleepers, 1);
    while (atomic_load(&awaited->count) == seen)
        syscall(SYS_futex, &awaited->count, FUTEX_WAIT_BITSET_PRIVATE, seen, NULL, NULL,
                bit_of(place));
    atomic_fetch_sub(&awaited->sleepers, 1);
}

/* Wakes the seats up to `last`. */
static void event_signal(event *occurred, size_t last)
{
    atomic_fetch_add(&occurred->count, 1);
    if (atomic_load(&occurred->sleepers) > 0)
        syscall(SYS_futex, &occurred->count, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL,
                bit_of(last) | (bit_of(last) - 1));
}

/* Counting down lets a thread claim a task without knowing which job is current. */
static bool claim_task(seat *owner, size_t *out_index)
{
    size_t left = atomic_load(&owner->unclaimed);
    while (left > 0) {
        if (atomic_compare_exchange_weak(&owner->unclaimed, &left, left - 1)) {
            *out_index = owner->end - left;
            return true;
        }
    }
    return false;
}

static void run_tasks(pool *self, size_t place)
{
    size_t takers = atomic_load(&self->job.takers), index;
    for (size_t turn = 0; place < takers && turn < takers; turn++) {
        while (claim_task(&self->seats[(place + turn) % takers], &index)) {
            self->job.task(self->job.data, index);
            if (atomic_fetch_sub(&self->job.unfinished, 1) == 1)
                event_signal(&self->finished, 0);
        }
    }
}

static void *work(void *argument)
{
    const seat *own = argument;
    pool *self = own->pool;
    size_t place = (size_t)(own - self->seats);
    for (;;) {
        unsigned seen = atomic_load(&self->posted.count);
        if (atomic_load(&self->stopping))
            return NULL;
        run_tasks(self, place);
        event_wait(&self->posted, seen, place);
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
    for (; self->worker_count < count; self->worker_count++) {
        seat *next = &self->seats[self->worker_count + 1];
        next->pool = self;
        if (pthread_create(&next->thread, NULL, work, next) != 0)
            break;
        pthread_setaffinity_np(next->thread, sizeof cores, &cores);
    }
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
    size_t bytes = sizeof(pool) + threads * sizeof(seat);
    pool *self = threads <= INT_MAX ? aligned_alloc(alignof(pool), bytes) : NULL;
    if (!self)
        return NULL;
    memset(self, 0, bytes);
    if (threads > 1 && !start_workers(self, threads - 1)) {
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
        pthread_join(self->seats[i + 1].thread, NULL);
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
    size_t takers = min_u64(count, self->worker_count + 1);
    atomic_store_explicit(&self->job.unfinished, count, memory_order_relaxed);
    atomic_store_explicit(&self->job.takers, takers, memory_order_relaxed);
    for (size_t place = 0, first = 0; place < takers; place++) {
        size_t share = count / takers + (place < count % takers);
        self->seats[place].end = first += share;
        atomic_store_explicit(&self->seats[place].unclaimed, share, memory_order_release);
    }
    event_signal(&self->posted, takers - 1);

    run_tasks(self, 0);
    event_wait(&self->finished, jobs_finished, 0);
    atomic_store(&self->held, false);
}
