#include "tuner/foreign/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

typedef struct reading {
    void (*reader)(void *state, json_t *root);
    void *state;
    json_t *root;
} reading;

/* Results compress about twentyfold. A value takes about a hundred bytes of memory. */
enum { MOST_INFLATION = 200, MOST_VALUES = 40000000 };
#define MOST_TEXT_BYTES (2 * GIB)
#define ALWAYS_ALLOWED_BYTES (4 * MIB)

static blob inflate_file(const char *path)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        input_reject(NULL, "cannot read %s: %s", path, strerror(errno));
    text text;
    char piece[1 << 16];
    int size = 0;
    uint64_t total = 0, most = ALWAYS_ALLOWED_BYTES;
    must(text_begin(&text) == KTUNE_OK ? &text : NULL);
    while (total <= most && (size = gzread(file, piece, sizeof piece)) > 0) {
        total += fwrite(piece, 1, (size_t)size, text.stream);
        most = min_u64(ALWAYS_ALLOWED_BYTES + MOST_INFLATION * (uint64_t)gzoffset(file),
                       MOST_TEXT_BYTES);
    }
    gzclose(file);
    input_require(path, text_end(&text, &text.contents));
    if (size == 0)
        return text.contents;
    blob_free(&text.contents);
    if (size < 0)
        input_reject(path, "the file is damaged, or is no file");
    input_reject(path, "the file holds over 2 GiB, or unpacks to over %d times its size",
                 MOST_INFLATION);
}

/* Has room for two more bytes. */
static blob read_text(const char *path)
{
    blob bytes = inflate_file(path), text;
    ktune_status status = text_decode(bytes, &text);
    blob_free(&bytes);
    input_require(path, status);
    text.data = must(realloc(text.data, text.size + 3));
    return text;
}

/* Python writes NaN and Infinity, which JSON lacks. Each becomes an empty string, which is no time
 * either. Gives about the number of values. */
static size_t blank_non_finite(char *text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    size_t values = 0;
    for (char *c = text; *c; c++) {
        if (*c == '"')
            while (c[1] && *++c != '"')
                c += *c == '\\' && c[1];
        values += *c == ',' || *c == '[' || *c == '{';
        for (size_t i = 0; (*c == 'N' || *c == 'I' || *c == '-') && i < COUNT_OF(words); i++) {
            if (strncmp(c, words[i], strlen(words[i])) == 0) {
                memset(c, ' ', strlen(words[i]));
                c[1] = c[2] = '"';
            }
        }
    }
    return values;
}

/* Kernel Tuner closes its cache only when a run ends. Cuts one back to its last whole entry. */
static json_t *load_unclosed(char *text)
{
    char *end = strrchr(text, '}');
    if (!end || !strstr(text, "\"cache\""))
        return NULL;
    end[1] = end[2] = '}';
    return json_loadb(text, (size_t)(end + 3 - text), JSON_DISABLE_EOF_CHECK, NULL);
}

static void run_reader(void *state)
{
    reading *reading = state;
    reading->reader(reading->state, reading->root);
}

static json_t *parse(char *text, const char *path)
{
    json_error_t error;
    if (blank_non_finite(text) > MOST_VALUES) {
        set_error("%s: the file has over %d values", path, MOST_VALUES);
        return NULL;
    }
    json_t *root = json_loads(text, 0, &error);
    root = root || (size_t)error.position + 8 < strlen(text) ? root : load_unclosed(text);
    if (!root && error.line < 0)
        set_error("%s: there is not enough memory to read it", path);
    else if (!root)
        set_error("%s:%d:%d: %s", path, error.line, error.column, error.text);
    return root;
}

json_t *json_read_input(const char *path)
{
    const char *key = keep_format("\ntext of %s", path);
    if (!input_find(key)) {
        input_read(NULL, path);
        blob text = read_text(path);
        input_add(key, text.data, text.size);
        blob_free(&text);
    }
    json_t *root = parse(keep_format("%s  ", input_find(key)->data), path);
    input_require(NULL, root ? KTUNE_OK : KTUNE_INVALID);
    return root;
}

void json_read(const char *path, void (*reader)(void *state, json_t *root), void *state)
{
    blob text = read_text(path);
    json_t *root = parse(text.data, path);
    blob_free(&text);
    input_require(NULL, root ? KTUNE_OK : KTUNE_INVALID);
    ktune_status status = input_try(run_reader, &(reading){reader, state, root});
    json_decref(root);
    input_require(path, status);
}

const char *json_text(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && text[0] ? keep_format("%s", text) : fallback;
}

const char *json_spell(const json_t *value)
{
    char digits[64];
    format_real(digits, sizeof digits, json_number_value(value));
    if (json_is_integer(value) || json_is_boolean(value))
        return keep_format("%lld", (long long)json_integer_value(value) + json_is_true(value));
    return keep_format("%s", json_is_string(value) ? json_string_value(value)
                             : json_is_real(value) ? digits
                                                   : "");
}
