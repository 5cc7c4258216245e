/* The copy on the calling thread, a row at a time. */
#include <string.h>

#include "backends/program.h"
#include "generated/strided_copy_args.h"

static char *row_start(const launch_arg *args, size_t buffer, size_t strides, size_t matrix,
                       size_t row)
{
    size_t index = matrix * args[strides].u32 + row * args[strides + 1].u32;
    return (char *)host_pointer(args[buffer].buffer) + index * args[STRIDED_COPY_ELEMENT_BYTES].u32;
}

/* Inlined for each size of element, so that memcpy is one move. */
static inline void copy_rows(const launch_arg *args, size_t bytes)
{
    size_t in_step = args[STRIDED_COPY_IN_COLUMN].u32 * bytes;
    size_t out_step = args[STRIDED_COPY_OUT_COLUMN].u32 * bytes;
    size_t batch = args[STRIDED_COPY_BATCH].u32, m = args[STRIDED_COPY_M].u32,
           n = args[STRIDED_COPY_N].u32;
    for (size_t matrix = 0; matrix < batch; matrix++) {
        for (size_t row = 0; row < m; row++) {
            const char *in =
                row_start(args, STRIDED_COPY_SOURCE, STRIDED_COPY_IN_MATRIX, matrix, row);
            char *out = row_start(args, STRIDED_COPY_COPY, STRIDED_COPY_OUT_MATRIX, matrix, row);
            for (size_t column = 0; column < n; column++)
                memcpy(out + column * out_step, in + column * in_step, bytes);
        }
    }
}

void strided_copy_on_host(const host_call *call)
{
    uint32_t bytes = call->args[STRIDED_COPY_ELEMENT_BYTES].u32;
    if (bytes == 2)
        copy_rows(call->args, 2);
    else if (bytes == 4)
        copy_rows(call->args, 4);
    else
        copy_rows(call->args, 8);
}
