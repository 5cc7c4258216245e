/* gather on the cpu backend. An item is a row of y. */
#include <string.h>

#include "generated/gather_args.h"
#include "kernels/common/cpu/jobs.h"

static inline __attribute__((always_inline)) void copy_rows(const launch_arg *args, size_t bytes,
                                                            size_t first, size_t end)
{
    const int32_t *indices = host_pointer(args[GATHER_INDICES].buffer);
    const char *table = host_pointer(args[GATHER_TABLE].buffer);
    char *y = host_pointer(args[GATHER_Y].buffer);
    size_t outer = args[GATHER_OUTER].u32, rows = args[GATHER_ROWS].u32;
    for (size_t line = first, item = first / outer, i = first % outer; line < end; line++) {
        size_t row = (size_t)indices[i] + (indices[i] < 0 ? rows : 0);
        if (row < rows)
            memcpy(y + line * bytes, table + (item * rows + row) * bytes, bytes);
        else
            memset(y + line * bytes, 0, bytes);
        item += ++i == outer;
        i = i == outer ? 0 : i;
    }
}

/* Rows of one element are common, and too short for a call. */
static void gather_span(const launch_arg *args, size_t first, size_t end)
{
    size_t bytes = args[GATHER_N].u32 * size_of(args[GATHER_DTYPE].u32);
    if (bytes == 2)
        copy_rows(args, 2, first, end);
    else if (bytes == 4)
        copy_rows(args, 4, first, end);
    else
        copy_rows(args, bytes, first, end);
}

host_function gather_on_host;

void gather_on_host(const host_call *call)
{
    const launch_arg *args = call->args;
    run_spans(call, args[GATHER_THREADS].u32, gather_span,
              args[GATHER_N].u32 ? (size_t)args[GATHER_BATCH].u32 * args[GATHER_OUTER].u32 : 0);
}
