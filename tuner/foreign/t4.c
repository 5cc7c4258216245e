#include "tuner/foreign/t4.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"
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
static json_t *value_json(char *text)
{
    char *end = text;
    for (const char *c = text; *c;) {
        bool is_space = strncmp(c, "%20", 3) == 0,
             is_escape = is_space || strncmp(c, "%25", 3) == 0;
        *end++ = (char)(is_space ? ' ' : *c);
        c += is_escape ? 3 : 1;
    }
    *end = '\0';
    json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(number))
        return number;
    json_decref(number);
    return json_string(text);
}

static json_t *configuration(const char *config)
{
    json_t *object = json_object();
    char *copy = must(strdup(config)), *rest = copy;
    for (char *pair; (pair = strtok_r(rest, " ", &rest));) {
        const char *name = strsep(&pair, "=");
        json_object_set_new(object, name, pair ? value_json(pair) : json_null());
    }
    free(copy);
    return object;
}

/* T4 has no place for what a result belongs to, so that goes in a key of ktune's own. */
static void print_result(FILE *stream, sqlite3_stmt *row)
{
    bool correct = strcmp(column_text(row, INVALIDITY), "correct") == 0;
    double ms = sqlite3_column_double(row, TIME_MS);
    json_t *problem = json_object();
    for (int i = KERNEL; i < COLUMNS; i++)
        json_object_set_new(problem, sqlite3_column_name(row, i), json_string(column_text(row, i)));
    json_t *result =
        json_pack("{ss so s{so} ss si so s[s] so}", "timestamp", column_text(row, CREATED),
                  "configuration", configuration(column_text(row, CONFIG)), "times", "runtimes",
                  correct ? json_pack("[f]", ms) : json_array(), "invalidity",
                  column_text(row, INVALIDITY), "correctness", correct, "measurements",
                  correct ? json_pack("[{ss sf ss}]", "name", "time", "value", ms, "unit", "ms")
                          : json_array(),
                  "objectives", "time", "ktune", problem);
    json_dumpf(result, stream, JSON_REAL_PRECISION(12));
    json_decref(result);
}

ktune_status t4_from_store(store *store, const char *kernels, blob *out_text)
{
    text text;
    size_t count = 0;
    TRY(text_begin(&text));
    fputs("{\"schema_version\": \"1.0.0\", \"metadata\": {\"timeunit\": \"milliseconds\"}, "
          "\"results\": [",
          text.stream);
    for (sqlite3_stmt *row = store_query(store, "t4_results", ""); store_next(store, row);) {
        if (is_listed(column_text(row, KERNEL), kernels)) {
            fputs(count++ ? ",\n" : "\n", text.stream);
            print_result(text.stream, row);
        }
    }
    fputs("\n]}\n", text.stream);
    TRY(text_end(&text, out_text));
    TRY(store_status(store));
    return count ? KTUNE_OK
                 : fail(KTUNE_BAD_TABLE, "%s has no trials%s", store->path,
                        kernels ? " of those kernels" : "");
}
