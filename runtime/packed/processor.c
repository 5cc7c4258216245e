#include "runtime/packed/processor.h"

#include <pthread.h>

#include "backends/cpu/cores.h"
#include "backends/cpu/pool.h"
#include "backends/cpu/topology.h"
#include "backends/support/numbers.h"

enum {
    THREAD_ELEMENTS = 1 << 19 /* that take several times as long as starting it */,
    RANGES_PER_THREAD = 8
};

static isa widest;

static void find_widest(void)
{
    target own = {0};
    cpu_describe_vectors(&own);
    widest = target_has(&own, FEATURE_AVX512) ? ISA_AVX512
             : target_has(&own, FEATURE_AVX2) ? ISA_AVX2
             : target_has(&own, FEATURE_NEON) ? ISA_NEON
                                              : ISA_PORTABLE;
}

isa widest_isa(void)
{
    static pthread_once_t found = PTHREAD_ONCE_INIT;
    pthread_once(&found, find_widest);
    return widest;
}

helpers helpers_start(size_t elements)
{
    size_t threads = elements / THREAD_ELEMENTS;
    if (threads > 1) {
        cpu_set_t cores;
        cores_allowed(&cores);
        threads = min_u64(min_u64(threads, (size_t)CPU_COUNT(&cores)), cores_in_quota());
    }
    return (helpers){threads > 1 ? pool_create(threads) : NULL, threads};
}

void helpers_stop(helpers helpers)
{
    pool_destroy(helpers.pool);
}

typedef struct ranges {
    range_task *task;
    void *data;
    size_t count, length;
} ranges;

static void run_range(void *data, size_t index)
{
    const ranges *all = data;
    all->task(all->data, index * all->length, min_u64((index + 1) * all->length, all->count));
}

void helpers_run(helpers helpers, range_task *task, void *data, size_t count, size_t unit)
{
    if (!helpers.pool) {
        task(data, 0, count);
        return;
    }
    ranges all = {task, data, count,
                  round_up(divide_up(count, RANGES_PER_THREAD * helpers.threads), unit)};
    pool_run(helpers.pool, run_range, &all, divide_up(count, all.length));
}
