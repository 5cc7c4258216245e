/* The cpu backend. A launch runs at once, on the calling thread and the pool. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backends/cpu/pool.h"
#include "backends/cpu/program.h"
#include "backends/cpu/topology.h"
#include "backends/support/clock.h"
#include "backends/support/numbers.h"

typedef struct cpu_context {
    context base;
    pool *own_pool;
    host_call call; /* all but its arguments */
} cpu_context;

typedef struct cpu_queue {
    queue base;
    double started;
} cpu_queue;

static ktune_status enumerate(target_list *targets)
{
    target *target = target_list_add(targets);
    cpu_describe_compiler(target);
    return cpu_describe(target);
}

static ktune_status open_context(context *base, const ktune_options *options)
{
    cpu_context *context = (cpu_context *)base;
    size_t threads = options->threads ? options->threads : base->target.limits[LIMIT_COMPUTE_UNITS];
    cpu_set_threads(&base->target, threads);
    /* Another process may have described the target. */
    if (target_has(&base->target, FEATURE_AMX) && !cpu_enable_amx())
        return fail(KTUNE_UNSUPPORTED, "the system no longer lets this process use AMX");
    context->call = (host_call){NULL, threads, options->parallel_for, options->pool};
    if (options->parallel_for)
        return KTUNE_OK;
    context->call.parallel_for = pool_run;
    context->call.pool = context->own_pool = pool_create(threads);
    return context->own_pool ? KTUNE_OK : fail(KTUNE_OUT_OF_MEMORY, "cannot start the threads");
}

static void close_context(context *base)
{
    if (((cpu_context *)base)->own_pool)
        pool_destroy(((cpu_context *)base)->own_pool);
}

static ktune_status nothing_to_do(queue *queue)
{
    (void)queue;
    return KTUNE_OK;
}

static void close_queue(queue *queue)
{
    (void)queue;
}

/* A buffer lies between two pages that fault, so that a kernel that runs far past its end can't
 * harm another. The first of them remembers the mapping's size. */
static ktune_status allocate(context *context, size_t bytes, void **out_handle)
{
    (void)context;
    size_t page = (size_t)getpagesize(), size = round_up(bytes, page) + 2 * page;
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return out_of_memory();
    memcpy(start, &size, sizeof size);
    madvise(start, size, MADV_HUGEPAGE);
    mprotect(start, page, PROT_READ);
    mprotect(start + size - page, page, PROT_NONE);
    *out_handle = start + page;
    return KTUNE_OK;
}

static void release(context *context, void *handle)
{
    (void)context;
    char *start = (char *)handle - getpagesize();
    size_t size;
    memcpy(&size, start, sizeof size);
    munmap(start, size);
}

static ktune_status write_buffer(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    (void)queue;
    memcpy((char *)to.handle + to.offset, from, bytes);
    return KTUNE_OK;
}

static ktune_status read_buffer(queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    return write_buffer(queue, (ktune_buffer){to, 0}, (char *)from.handle + from.offset, bytes);
}

typedef struct shared_copy {
    char *to;
    const char *from;
    size_t bytes, share;
} shared_copy;

static void copy_share(void *state, size_t index)
{
    const shared_copy *copy = state;
    size_t first = index * copy->share;
    memcpy(copy->to + first, copy->from + first, min_u64(copy->share, copy->bytes - first));
}

/* A thread takes one long piece, since only those are written past the caches. */
static ktune_status copy_buffer(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    const host_call *call = &((cpu_context *)queue->context)->call;
    shared_copy copy = {host_pointer(to), host_pointer(from), bytes,
                        round_up(max_u64(divide_up(bytes, call->threads), MIB / 4), 4096)};
    if (bytes > copy.share)
        call->parallel_for(call->pool, copy_share, &copy, divide_up(bytes, copy.share));
    else if (copy.to && copy.from) /* an empty buffer has no address */
        copy_share(&copy, 0);
    return KTUNE_OK;
}

static ktune_status launch(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args)
{
    (void)grid;
    host_call call = ((cpu_context *)queue->context)->call;
    call.args = args;
    cpu_call(program, &call);
    return KTUNE_OK;
}

static ktune_status start_timer(queue *queue)
{
    ((cpu_queue *)queue)->started = seconds_now();
    return KTUNE_OK;
}

static ktune_status stop_timer(queue *queue, double *out_us)
{
    *out_us = (seconds_now() - ((cpu_queue *)queue)->started) * 1e6;
    return KTUNE_OK;
}

const backend cpu_backend = {
    .name = "cpu",
    .survives_fork = true,
    .languages = LANGUAGE_BIT(LANGUAGE_HOST),
    .handle_is_address = true,
    .context_size = sizeof(cpu_context),
    .queue_size = sizeof(cpu_queue),
    .enumerate = enumerate,
    .open = open_context,
    .close = close_context,
    .open_queue = nothing_to_do,
    .close_queue = close_queue,
    .allocate = allocate,
    .release = release,
    .write = write_buffer,
    .read = read_buffer,
    .copy = copy_buffer,
    .expand = cpu_expand,
    .compile = cpu_compile,
    .load = cpu_load,
    .unload = cpu_unload,
    .launch = launch,
    .flush = nothing_to_do,
    .wait = nothing_to_do,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
};
