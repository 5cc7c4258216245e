#include "tuner/foreign/json.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

typedef struct reading {
    void (*reader)(void *state, json_t *root);
    void *state;
    json_t *root;
} reading;

/* Has room for two more bytes. */
static blob read_bytes(const char *path)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        input_reject(NULL, "cannot read %s: %s", path, strerror(errno));
    text text;
    char piece[1 << 16];
    int size = 0;
    must(text_begin(&text) == KTUNE_OK ? &text : NULL);
    while ((uint64_t)ftell(text.stream) < MAX_DATA_BYTES &&
           (size = gzread(file, piece, sizeof piece)) > 0)
        fwrite(piece, 1, (size_t)size, text.stream);
    gzclose(file);
    fputs("  ", text.stream);
    input_require(path, text_end(&text, &text.contents));
    if (size != 0) {
        blob_free(&text.contents);
        input_reject(path, "the file is damaged, is no file, or holds over 4 GiB");
    }
    return text.contents;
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

void json_read(const char *path, void (*reader)(void *state, json_t *root), void *state)
{
    blob bytes = read_bytes(path);
    char *text = (char *)skip_byte_order_mark(bytes.data);
    json_error_t error;
    json_t *root = json_loads(text, 0, &error);
    root = root || (size_t)error.position + 8 < strlen(text) ? root : load_unclosed(text);
    bool has_zeros = strlen(bytes.data) != bytes.size;
    blob_free(&bytes);
    if (!root && has_zeros)
        input_reject(path, "the file is UTF-16 or not text; save it as UTF-8");
    if (!root)
        input_reject(NULL, "%s:%d:%d: %s", path, error.line, error.column, error.text);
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
