#include "kernels/common/cpu/jobs.h"

#include "kernels/common/cpu/team.h"

enum { SPANS_PER_THREAD = 8 }; /* so that a late thread's share can be taken over */

typedef struct spans {
    const launch_arg *args;
    span_function *function;
    size_t items, length;
} spans;

static void run_span(const void *data, size_t index)
{
    const spans *work = data;
    size_t first = index * work->length;
    work->function(work->args, first, min_u64(first + work->length, work->items));
}

void run_spans(const host_call *call, size_t threads, span_function *function, size_t items)
{
    if (items == 0)
        return;
    spans work = {call->args, function, items,
                  divide_up(items, threads > 1 ? threads * SPANS_PER_THREAD : 1)};
    team_run_jobs(call, threads, run_span, &work, divide_up(items, work.length));
}
