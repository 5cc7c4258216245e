#include "backends/support/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MAX_MESSAGE];

void set_error(const char *format, ...)
{
    char fresh[MAX_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(fresh, sizeof fresh, format, args);
    va_end(args);
    memcpy(message, fresh, strlen(fresh) + 1);
}

const char *ktune_last_error(void)
{
    return message;
}
