/* The copy on the calling thread, a row at a time. */
#include <string.h>

#include "backends/program.h"
#include "kernels/strided_copy/args.h"

static char *row_start(const launch_arg *args, enum copy_arg buffer, enum copy_arg strides,
                       size_t matrix, size_t row)
{
    size_t index = matrix * args[strides].u32 + row * args[strides + 1].u32;
    return (char *)host_pointer(args[buffer].buffer) + index * args[COPY_ELEMENT_BYTES].u32;
}

/* Inlined for each size of element, so that memcpy is one move. */
static inline void copy_rows(const launch_arg *args, size_t bytes)
{
    size_t in_step = args[COPY_IN_STRIDES + 2].u32 * bytes;
    size_t out_step = args[COPY_OUT_STRIDES + 2].u32 * bytes;
    size_t batch = args[COPY_SIZES].u32, m = args[COPY_SIZES + 1].u32, n = args[COPY_SIZES + 2].u32;
    for (size_t matrix = 0; matrix < batch; matrix++) {
        for (size_t row = 0; row < m; row++) {
            const char *in = row_start(args, COPY_SOURCE, COPY_IN_STRIDES, matrix, row);
            char *out = row_start(args, COPY_COPY, COPY_OUT_STRIDES, matrix, row);
            for (size_t column = 0; column < n; column++)
                memcpy(out + column * out_step, in + column * in_step, bytes);
        }
    }
}

void strided_copy_on_host(const host_call *call)
{
    uint32_t bytes = call->args[COPY_ELEMENT_BYTES].u32;
    if (bytes == 2)
        copy_rows(call->args, 2);
    else if (bytes == 4)
        copy_rows(call->args, 4);
    else
        copy_rows(call->args, 8);
}
