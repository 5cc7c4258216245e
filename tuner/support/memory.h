/* The tuner's memory. Running out of it ends the program, whose trials are all on disk. */
#pragma once

#include "backends/support/text.h"

/* Passes on an allocation that succeeded. */
void *must(void *allocation);

/* Makes room for one more item in an array from malloc that holds `count`. */
void *grow(void *array, size_t count, size_t item_size);
#define APPEND(array, count, ...) \
    ((array) = grow(array, count, sizeof *(array)), (array)[count] = (__VA_ARGS__), (count)++)

/* Zeroed memory that lasts until keep_nothing, for what is read from the user's files. */
void *keep(size_t count, size_t item_size);
void *keep_copy(const void *bytes, size_t size); /* and a zero after them */
PRINTF_LIKE(1) char *keep_format(const char *format, ...);
void keep_nothing(void);

/* Text that is printed to the stream, and kept. */
FILE *keep_begin(text *text);
char *keep_end(text *text);
