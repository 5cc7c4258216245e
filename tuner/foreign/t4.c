#include "tuner/foreign/t4.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"
#include "tuner/support/quote.h"
#include "tuner/support/words.h"

enum {
    CONFIG,
    INVALIDITY,
    TIME_MS,
    CREATED,
    KERNEL,
    MODEL,
    BACKEND,
    DTYPE,
    VARIANT,
    SHAPE,
    CACHE,
    COLUMNS
};

/* Undoes the %20 and %25 of a config's text. */
static void unescape(char *text)
{
    char *end = text;
    for (const char *c = text; *c;) {
        bool is_space = *c == '%' && strncmp(c, "%20", 3) == 0,
             is_escape = is_space || (*c == '%' && strncmp(c, "%25", 3) == 0);
        *end++ = (char)(is_space ? ' ' : *c);
        c += is_escape ? 3 : 1;
    }
    *end = '\0';
}

/* Most values are small counts, which need no parser. */
static bool is_json_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    if (digits > 0 && digits < 10 && !text[digits] && (digits == 1 || text[0] != '0'))
        return true;
    json_t *parsed = digits > 0 || text[0] == '-' ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    bool is_number = json_is_number(parsed);
    json_decref(parsed);
    return is_number;
}

static void print_key(FILE *stream, const char *key, bool is_first)
{
    fputs_unlocked(is_first ? "" : ", ", stream);
    print_json_string(stream, key);
    fputs_unlocked(": ", stream);
}

static void print_configuration(FILE *stream, const char *config)
{
    char *copy = must(strdup(config)), *rest = copy;
    for (char *pair; (pair = strtok_r(rest, " ", &rest));) {
        bool is_first = pair == copy;
        print_key(stream, strsep(&pair, "="), is_first);
        if (pair)
            unescape(pair);
        if (!pair || is_json_number(pair))
            fputs_unlocked(pair ? pair : "null", stream);
        else
            print_json_string(stream, pair);
    }
    free(copy);
}

/* T4 has no place for what a result belongs to, so that goes in a key of ktune's own. */
static void print_result(FILE *stream, sqlite3_stmt *row)
{
    bool correct = strcmp(column_text(row, INVALIDITY), "correct") == 0;
    char ms[32] = "";
    if (correct)
        SET_TEXT(ms, "%.12g", sqlite3_column_double(row, TIME_MS));
    fputs_unlocked("{\"timestamp\": ", stream);
    print_json_string(stream, column_text(row, CREATED));
    fputs_unlocked(", \"configuration\": {", stream);
    print_configuration(stream, column_text(row, CONFIG));
    fprintf(stream,
            "}, \"times\": {\"runtimes\": [%s]}, \"invalidity\": \"%s\", \"correctness\": %d, "
            "\"measurements\": [",
            ms, column_text(row, INVALIDITY), correct);
    if (correct)
        fprintf(stream, "{\"name\": \"time\", \"value\": %s, \"unit\": \"ms\"}", ms);
    fputs_unlocked("], \"objectives\": [\"time\"], \"ktune\": {", stream);
    for (int i = KERNEL; i < COLUMNS; i++) {
        print_key(stream, sqlite3_column_name(row, i), i == KERNEL);
        print_json_string(stream, column_text(row, i));
    }
    fputs_unlocked("}}", stream);
}

ktune_status t4_print(store *store, const char *kernels, FILE *stream)
{
    static const char opening[] = "{\"schema_version\": \"1.0.0\", \"metadata\": {\"timeunit\": "
                                  "\"milliseconds\"}, \"results\": [\n";
    size_t count = 0;
    const char *kernel = "";
    bool is_wanted = is_listed(kernel, kernels);
    for (sqlite3_stmt *row = store_query(store, "t4_results"); store_next(store, row);) {
        if (strcmp(kernel, column_text(row, KERNEL)) != 0) {
            kernel = keep_format("%s", column_text(row, KERNEL));
            is_wanted = is_listed(kernel, kernels);
        }
        if (is_wanted) {
            fputs_unlocked(count++ ? ",\n" : opening, stream);
            print_result(stream, row);
        }
    }
    TRY(store_status(store));
    if (count == 0)
        return fail(KTUNE_BAD_TABLE, "%s has no trials%s", store->path,
                    kernels ? " of those kernels" : "");
    fputs("\n]}\n", stream);
    return KTUNE_OK;
}
