/* The host's form of sweep.kc. A core reads memory faster in several runs at once. */
#include "backends/program.h"
#include "backends/support/numbers.h"

enum { WORDS, NEVER, DATA, SINK };
enum { JOB_WORDS = 65536, RUNS = 4 };

static void read_job(void *state, size_t job)
{
    const host_call *call = state;
    const uint32_t *data = (uint32_t *)host_pointer(call->args[DATA].buffer) + job * JOB_WORDS;
    size_t length = min_u64(JOB_WORDS, call->args[WORDS].u32 - job * JOB_WORDS) / RUNS;
    uint32_t mixed = 0, *sink = host_pointer(call->args[SINK].buffer);
    for (size_t i = 0; i < length; i++)
        for (size_t run = 0; run < RUNS; run++)
            mixed |= data[run * length + i];
    if (mixed == call->args[NEVER].u32 && sink)
        *sink = mixed;
}

void sweep_on_host(const host_call *call)
{
    call->parallel_for(call->pool, read_job, (void *)call,
                       divide_up(call->args[WORDS].u32, JOB_WORDS));
}
