/* Bytes in memory, and text that is built with stdio. */
#pragma once

#include <stdio.h>

#include "backends/support/status.h"

/* Owned bytes, followed by a zero that the size leaves out. */
typedef struct blob {
    char *data;
    size_t size;
} blob;

ktune_status blob_allocate(size_t size, blob *out_blob);
void blob_free(blob *blob);

/* Print to `stream` between text_begin and text_end; the struct must not move meanwhile. */
typedef struct text {
    FILE *stream;
    blob contents;
} text;

ktune_status text_begin(text *text);
ktune_status text_end(text *text, blob *out_blob);

/* Appends to the string in a buffer, and cuts what does not fit. */
PRINTF_LIKE(3) void text_append(char *buffer, size_t capacity, const char *format, ...);

#define SET_TEXT(array, ...) ((array)[0] = '\0', text_append(array, sizeof(array), __VA_ARGS__))

/* Prints bytes as a C string literal that is safe in C99 and C++. */
void print_c_string(FILE *stream, const char *bytes, size_t size);

/* These two use a decimal point whatever the program's locale. */
void format_real(char *buffer, size_t capacity, double number);
double parse_real(const char *digits, char **out_end);

/* A text file's bytes as UTF-8 with no byte order mark. A mark may say that they are UTF-16. */
ktune_status text_decode(blob bytes, blob *out_text);
const char *skip_byte_order_mark(const char *text);
