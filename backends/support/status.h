/* How failures travel: a status is returned, and its message waits in the thread. */
#pragma once

#include "ktune/ktune.h"

enum { MAX_MESSAGE = 8192 };

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Sets the thread's message. The arguments may include the message that it replaces. */
PRINTF_LIKE(1) void set_error(const char *format, ...);

#define fail(status, ...) (set_error(__VA_ARGS__), (status))
#define out_of_memory() fail(KTUNE_OUT_OF_MEMORY, "the host is out of memory")

#define TRY(call)                    \
    do {                             \
        ktune_status tried = (call); \
        if (tried != KTUNE_OK)       \
            return tried;            \
    } while (0)
