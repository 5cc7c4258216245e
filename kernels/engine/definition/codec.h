/* Writes a descriptor as lines of text, or reads it back. One walk over its fields serves both, so
 * the two can't differ. A line is "| KEY VALUE", and a field that has its default has none. */
#pragma once

#include "backends/support/arena.h"
#include "kernels/engine/kernel.h"

typedef struct codec {
    FILE *out;        /* NULL when reading */
    const char *next; /* the line to read */
    arena *arena;
    int depth;
    ktune_status status; /* the first failure sticks, and nothing more is read */
    /* Whose names an expression may use, as far as they have been read. */
    const kernel *kernel;
    const variant *variant;
} codec;

void codec_require(codec *codec, bool holds, const char *what);
void *codec_take(codec *codec, size_t count, size_t item_size);

void code_text(codec *codec, const char *key, const char *const *text);
/* Bytes of any kind, a line of the definition for each of their lines. */
void code_bytes(codec *codec, const char *key, const char *const *bytes, const size_t *size);
int64_t code_integer(codec *codec, const char *key, int64_t number, int64_t fallback, int64_t least,
                     int64_t most);
size_t code_name(codec *codec, const char *key, size_t index, const char *const *names,
                 size_t count);
void code_value(codec *codec, const char *key, const value *value);
void code_expr(codec *codec, const char *key, const expr *const *expr);

/* Whether there is an item of that index. When reading, adds it, zeroed, if a line with that key
 * comes next. `array` is the address of the list's pointer. */
bool code_item(codec *codec, const char *key, size_t index, const void *array, const size_t *count,
               size_t item_size, size_t most);

/* In formula.c. Text is escaped, and an expression has brackets round every operation. */
void print_escaped(FILE *stream, const char *bytes, size_t size, const char *also);
const char *read_escaped(codec *codec, const char *text, size_t length, size_t *out_size);
void print_value(FILE *stream, value value);
value read_value(codec *codec, const char **text);
void print_formula(const codec *codec, const expr *expr);
expr *read_formula(codec *codec, const char **text, int depth);
