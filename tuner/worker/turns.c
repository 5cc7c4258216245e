#include "tuner/worker/turns.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

#include "tuner/support/memory.h"

typedef struct runner {
    sem_t go; /* posted when the turn is this thread's */
    struct runner *next;
    struct batch *batch;
    size_t index;
} runner;

typedef struct batch {
    ktune_status (*task)(void *state, size_t index), status;
    void *state;
    const char *message;
    size_t unfinished;
    runner *waiter;
} batch;

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static runner *queue, **queue_end = &queue;
static bool is_taken = true; /* at first by the main thread */
static runner *idle;
static _Thread_local runner *self;

static runner *runner_create(void)
{
    runner *created = must(calloc(1, sizeof *created));
    sem_init(&created->go, 0, 0);
    return created;
}

static void line_up(runner *runner)
{
    pthread_mutex_lock(&queue_lock);
    if (is_taken) {
        runner->next = NULL;
        *queue_end = runner;
        queue_end = &runner->next;
    } else {
        is_taken = true;
        sem_post(&runner->go);
    }
    pthread_mutex_unlock(&queue_lock);
}

static void await_turn(void)
{
    while (sem_wait(&self->go) != 0) {
    }
}

void turn_leave(void)
{
    self = self ? self : runner_create();
    pthread_mutex_lock(&queue_lock);
    runner *next = queue;
    is_taken = next != NULL;
    if (next) {
        queue = next->next;
        queue_end = queue ? queue_end : &queue;
        sem_post(&next->go);
    }
    pthread_mutex_unlock(&queue_lock);
}

void turn_take(void)
{
    line_up(self);
    await_turn();
}

size_t turn_queue_length(void)
{
    size_t length = 0;
    pthread_mutex_lock(&queue_lock);
    for (const runner *runner = queue; runner; runner = runner->next)
        length++;
    pthread_mutex_unlock(&queue_lock);
    return length;
}

static void run_task(batch *batch, size_t index)
{
    ktune_status status = batch->task(batch->state, index);
    if (status != KTUNE_OK && batch->status == KTUNE_OK) {
        batch->status = status;
        batch->message = keep_format("%s", ktune_last_error());
    }
    if (--batch->unfinished == 0 && batch->waiter)
        line_up(batch->waiter);
}

/* A thread never ends, since the workers that it started would be told that their parent died. */
static _Noreturn void *run_tasks(void *runner)
{
    for (self = runner;; turn_leave()) {
        await_turn();
        run_task(self->batch, self->index);
        self->next = idle;
        idle = self;
    }
}

static runner *idle_runner(void)
{
    runner *found = idle ? idle : runner_create();
    pthread_t thread;
    if (idle)
        idle = idle->next;
    else if (pthread_create(&thread, NULL, run_tasks, found) != 0)
        must(NULL);
    return found;
}

ktune_status in_turns(size_t count, ktune_status (*task)(void *state, size_t index), void *state)
{
    batch batch = {.task = task, .state = state, .unfinished = count};
    for (size_t i = 1; i < count; i++) {
        runner *runner = idle_runner();
        runner->batch = &batch;
        runner->index = i;
        line_up(runner);
    }
    if (count > 0)
        run_task(&batch, 0);
    if (batch.unfinished > 0) {
        batch.waiter = self = self ? self : runner_create();
        turn_leave();
        await_turn();
    }
    return batch.status == KTUNE_OK ? KTUNE_OK : fail(batch.status, "%s", batch.message);
}
