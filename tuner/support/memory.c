#include "tuner/support/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static void **kept;
static size_t kept_count;

void *must(void *allocation)
{
    if (!allocation) {
        fputs("ktune: the host is out of memory\n", stderr);
        _Exit(1);
    }
    return allocation;
}

void *grow(void *array, size_t count, size_t item_size)
{
    return count & (count - 1) ? array : must(reallocarray(array, 2 * count + 1, item_size));
}

void *keep(size_t count, size_t item_size)
{
    void *memory = must(calloc(count + 1, item_size));
    APPEND(kept, kept_count, memory);
    return memory;
}

void *keep_copy(const void *bytes, size_t size)
{
    void *copy = keep(size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *keep_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    APPEND(kept, kept_count, must(length < 0 ? NULL : text));
    return text;
}

void keep_nothing(void)
{
    while (kept_count > 0)
        free(kept[--kept_count]);
}

FILE *keep_begin(text *text)
{
    text_begin(text);
    return must(text->stream);
}

char *keep_end(text *text)
{
    blob contents = {0};
    text_end(text, &contents);
    APPEND(kept, kept_count, must(contents.data));
    return contents.data;
}
