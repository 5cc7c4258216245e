#include "kernels/engine/definition/codec.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"

/* Reading fills in a descriptor that is constant to everyone else. */
#define SET(field, ...) memcpy((void *)(field), (__VA_ARGS__), sizeof *(field))

void codec_require(codec *codec, bool holds, const char *what)
{
    if (!holds && codec->status == KTUNE_OK)
        codec->status = fail(KTUNE_BAD_TABLE, "expected %s near '%.*s'", what,
                             (int)min_u64(strcspn(codec->next, "\r\n"), 60), codec->next);
}

void *codec_take(codec *codec, size_t count, size_t item_size)
{
    void *memory = codec->status == KTUNE_OK ? arena_take(codec->arena, count, item_size) : NULL;
    if (!memory && codec->status == KTUNE_OK)
        codec->status = out_of_memory();
    return memory;
}

static void begin_line(const codec *codec, const char *key)
{
    fprintf(codec->out, "| %*s%s ", 2 * codec->depth, "", key);
}

/* The value of the next line if it has that key, else NULL. */
static const char *peek(const codec *codec, const char *key, size_t *out_length)
{
    const char *word = codec->next + strspn(codec->next, "| \t");
    size_t length = strlen(key);
    if (codec->status != KTUNE_OK || strncmp(word, key, length) != 0 ||
        !strchr(" \t\r\n", word[length]))
        return NULL;
    const char *value = word + length + (word[length] == ' ');
    *out_length = strcspn(value, "\r\n");
    while (*out_length > 0 && strchr(" \t", value[*out_length - 1])) /* a value's own is escaped */
        --*out_length;
    return value;
}

static const char *take_line(codec *codec, const char *key, size_t *out_length)
{
    const char *value = peek(codec, key, out_length);
    if (value)
        codec->next = value + *out_length + strspn(value + *out_length, " \t\r\n");
    return value;
}

/* A copy of the value, as it stands. */
static const char *take_value(codec *codec, const char *key)
{
    size_t length;
    const char *value = take_line(codec, key, &length);
    char *copy = value ? codec_take(codec, length + 1, 1) : NULL;
    return copy ? memcpy(copy, value, length) : NULL;
}

static void print_line(const codec *codec, const char *key, const char *bytes, size_t size)
{
    fprintf(codec->out, "| %*s%s%s", 2 * codec->depth, "", key, size ? " " : "");
    print_escaped(codec->out, bytes, size, "");
    fputc('\n', codec->out);
}

void code_text(codec *codec, const char *key, const char *const *text)
{
    size_t length;
    const char *value = codec->out ? NULL : take_line(codec, key, &length);
    if (codec->out)
        print_line(codec, key, *text, strlen(*text));
    else
        SET(text, &(const char *){value ? read_escaped(codec, value, length, &length) : ""});
}

void code_bytes(codec *codec, const char *key, const char *const *bytes, const size_t *size)
{
    if (codec->out) {
        size_t total = size ? *size : *bytes ? strlen(*bytes) : 0;
        for (size_t at = 0, length; *bytes && at <= total; at += length + 1) {
            const char *end = memchr(*bytes + at, '\n', total - at);
            length = end ? (size_t)(end - *bytes) - at : total - at;
            print_line(codec, key, *bytes + at, length);
        }
        return;
    }
    size_t length, total = 0;
    const char *start = codec->next;
    while (take_line(codec, key, &length))
        total += length + 1;
    char *joined = total ? codec_take(codec, total, 1) : NULL, *end = joined;
    codec->next = start;
    for (const char *line; joined && (line = take_line(codec, key, &length)); *end++ = '\n')
        end = mempcpy(end, line, length);
    if (joined)
        SET(bytes, &(const char *){read_escaped(codec, joined, total - 1, &total)});
    if (joined && size)
        SET(size, &total);
}

int64_t code_integer(codec *codec, const char *key, int64_t number, int64_t fallback, int64_t least,
                     int64_t most)
{
    if (codec->out) {
        if (number != fallback)
            fprintf(codec->out, "| %*s%s %" PRId64 "\n", 2 * codec->depth, "", key, number);
        return number;
    }
    const char *digits = take_value(codec, key);
    char *end = NULL;
    number = digits ? strtoll(digits, &end, 10) : fallback;
    codec_require(codec, !digits || (!*end && number >= least && number <= most),
                  "a number in range");
    return codec->status == KTUNE_OK ? number : fallback;
}

size_t code_name(codec *codec, const char *key, size_t index, const char *const *names,
                 size_t count)
{
    const char *name = codec->out ? names[index] : NULL;
    code_text(codec, key, &name);
    for (index = 0; index < count; index++)
        if (names[index] && name && strcmp(names[index], name) == 0)
            return index;
    codec_require(codec, false, key);
    return 0;
}

void code_value(codec *codec, const char *key, const value *field)
{
    const char *text = codec->out ? NULL : take_value(codec, key);
    if (codec->out) {
        begin_line(codec, key);
        print_value(codec->out, *field);
        fputc('\n', codec->out);
    } else if (text) {
        SET(field, (value[]){read_value(codec, &text)});
    }
}

void code_expr(codec *codec, const char *key, const expr *const *field)
{
    const char *text = codec->out ? NULL : take_value(codec, key), *rest = text;
    if (codec->out && *field) {
        begin_line(codec, key);
        print_formula(codec, *field);
        fputc('\n', codec->out);
    }
    expr *whole = text ? read_formula(codec, &rest, 0) : NULL;
    if (!whole)
        return;
    codec_require(codec, !*rest, "the end of an expression");
    whole->text = text;
    whole->where = codec->kernel->name;
    SET(field, &whole);
}

bool code_item(codec *codec, const char *key, size_t index, const void *array, const size_t *count,
               size_t item_size, size_t most)
{
    size_t length;
    if (codec->out || !peek(codec, key, &length))
        return index < *count && codec->status == KTUNE_OK;
    codec_require(codec, index < most, "fewer items");
    if ((index & (index - 1)) == 0) {
        void *old, *grown = codec_take(codec, 2 * index + 1, item_size);
        memcpy(&old, array, sizeof old);
        if (grown)
            SET((void *const *)array,
                &(void *){index ? memcpy(grown, old, index * item_size) : grown});
    }
    if (codec->status == KTUNE_OK)
        SET(count, &(size_t){index + 1});
    return codec->status == KTUNE_OK;
}
