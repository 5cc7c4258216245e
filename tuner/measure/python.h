/* Calls a user's function in Python, in an interpreter that lives as long as the worker. */
#pragma once

#include "kernels/engine/call.h"

/* `buffers` are host pointers. `results` has a bit for each argument that the function may write.
 * An exception is KTUNE_INVALID, with its traceback. */
ktune_status python_call(const call *call, const ktune_buffer *buffers, uint64_t results,
                         bool *out_is_exact);
