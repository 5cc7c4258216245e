#include "tuner/support/quote.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"

/* A compiler's log may quote bytes that are not UTF-8, which JSON can't hold. */
static void print_escaped(FILE *stream, const char *text)
{
    json_t *string = json_string(text);
    if (!string) {
        char *ascii = must(strdup(text));
        for (char *c = ascii; *c; c++)
            *c = (char)((unsigned char)*c < 0x80 ? *c : '?');
        string = must(json_string(ascii));
        free(ascii);
    }
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    json_decref(string);
}

void print_json_string(FILE *stream, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (*end) {
        print_escaped(stream, text);
        return;
    }
    putc_unlocked('"', stream);
    fwrite_unlocked(text, 1, (size_t)(end - text), stream);
    putc_unlocked('"', stream);
}
