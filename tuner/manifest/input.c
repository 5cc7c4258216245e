#include "tuner/manifest/input.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "backends/support/hash.h"

/* What is known of a data file goes by its path, after one of these. */
#define HASH_OF "\nhash of "
#define PLACE_OF "\nplace of "
#define WARNING_OF "\nwarning of "

typedef struct input_file {
    const char *path;
    blob contents;
    struct input_file *next;
} input_file;

static input_file *files, *missing;
static bool is_restored;
static jmp_buf *escape;

ktune_status input_try(void (*reader)(void *state), void *state)
{
    jmp_buf here, *outer = escape;
    escape = &here;
    if (setjmp(here) != 0) {
        escape = outer;
        return KTUNE_INVALID;
    }
    reader(state);
    escape = outer;
    return KTUNE_OK;
}

void input_reject(const char *where, const char *format, ...)
{
    char message[MAX_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    set_error("%s%s%s", where ? where : "", where ? ": " : "", message);
    longjmp(*escape, 1);
}

void input_require(const char *where, ktune_status status)
{
    if (status != KTUNE_OK)
        input_reject(where, "%s", ktune_last_error());
}

static blob *already_read(const char *path)
{
    for (input_file *file = files; file; file = file->next)
        if (strcmp(file->path, path) == 0)
            return &file->contents;
    return NULL;
}

void input_add(const char *path, const void *bytes, size_t size)
{
    blob contents = {keep_copy(bytes, size), size}, *known = already_read(path);
    if (known)
        *known = contents;
    else
        files = keep_copy(&(input_file){keep_format("%s", path), contents, files}, sizeof *files);
}

const blob *input_find(const char *path)
{
    blob contents;
    if (!already_read(path) && is_restored)
        set_error("%s is not among the run's files", path);
    else if (!already_read(path) && file_read(path, MAX_INPUT_BYTES, &contents) == KTUNE_OK) {
        input_add(path, contents.data, contents.size);
        blob_free(&contents);
    }
    if (!already_read(path) && path[0] != '\n')
        missing = keep_copy(&(input_file){keep_format("%s", path), .next = missing}, sizeof *files);
    return already_read(path);
}

blob input_read(const char *where, const char *path)
{
    const blob *contents = input_find(path);
    if (!contents)
        input_reject(where, "%s", ktune_last_error());
    return *contents;
}

const char *input_text(const char *where, const char *path)
{
    blob text;
    input_require(path, text_decode(input_read(where, path), &text));
    const char *kept = keep_copy(text.data, text.size);
    blob_free(&text);
    return kept;
}

void input_warn(const char *where, const char *format, ...)
{
    char message[MAX_MESSAGE];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    const char *key = keep_format(WARNING_OF "%s: %s", where, message);
    if (!already_read(key))
        fprintf(stderr, "warning: %s\n", key + strlen(WARNING_OF));
    input_add(key, "", 0);
}

uint64_t input_hash(const char *where, const char *path)
{
    const char *key = keep_format(HASH_OF "%s", path);
    uint64_t hash;
    if (!already_read(key)) {
        blob contents;
        input_require(where, file_read(path, MAX_DATA_BYTES, &contents));
        hash = hash_bytes(0, contents.data, contents.size);
        blob_free(&contents);
        input_add(key, &hash, sizeof hash);
    }
    memcpy(&hash, input_read(where, key).data, sizeof hash);
    return hash;
}

const char *input_place(const char *path)
{
    const blob *place = already_read(keep_format(PLACE_OF "%s", path));
    return place ? place->data : path;
}

void input_set_place(const char *path, const char *place)
{
    input_add(keep_format(PLACE_OF "%s", path), place, strlen(place));
}

ktune_status input_each_data_file(ktune_status (*visit)(const void *state, const char *path),
                                  const void *state)
{
    for (const input_file *file = files; file; file = file->next)
        if (strncmp(file->path, HASH_OF, strlen(HASH_OF)) == 0)
            TRY(visit(state, file->path + strlen(HASH_OF)));
    return KTUNE_OK;
}

const char *input_path(const char *file, const char *path)
{
    const char *slash = strrchr(file, '/');
    return !slash || path[0] == '/' ? path
                                    : keep_format("%.*s%s", (int)(slash + 1 - file), file, path);
}

void input_each_file(void (*visit)(void *state, const char *path), void *state)
{
    for (const input_file *file = files; file; file = file->next)
        if (access(file->path, F_OK) == 0)
            visit(state, file->path);
    /* A folder changes when a file comes back to it. */
    for (const input_file *file = missing; file; file = file->next)
        if (access(input_path(file->path, "."), F_OK) == 0)
            visit(state, input_path(file->path, "."));
}

ktune_status input_save(blob *out_snapshot)
{
    text text;
    TRY(text_begin(&text));
    for (const input_file *file = files; file; file = file->next) {
        fwrite(file->path, 1, strlen(file->path) + 1, text.stream);
        fwrite(&file->contents.size, 1, sizeof(size_t), text.stream);
        fwrite(file->contents.data, 1, file->contents.size, text.stream);
    }
    return text_end(&text, out_snapshot);
}

void input_restore(blob snapshot)
{
    is_restored = true;
    for (const char *path = snapshot.data; path < snapshot.data + snapshot.size;) {
        const char *bytes = path + strlen(path) + 1 + sizeof(size_t);
        size_t size;
        memcpy(&size, bytes - sizeof size, sizeof size);
        input_add(path, bytes, size);
        path = bytes + size;
    }
}

void input_forget(void)
{
    files = NULL;
    keep_nothing();
}

static size_t edit_distance(const char *a, const char *b, size_t b_length)
{
    enum { LONGEST = 64 };
    size_t row[LONGEST + 1];
    if (b_length > LONGEST || strlen(a) > LONGEST)
        return LONGEST;
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = min_u64(replace, min_u64(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

const char *did_you_mean(const char *word, const char *words)
{
    const char *suggestion = "";
    size_t least = min_u64(strlen(word), 3);
    for (size_t length; *(words += strspn(words, " ")); words += length) {
        length = strcspn(words, " ");
        size_t distance = edit_distance(word, words, length);
        if (distance < least) {
            least = distance;
            suggestion = keep_format(" (did you mean '%.*s'?)", (int)length, words);
        }
    }
    return suggestion;
}

bool is_one_of(const char *word, const char *words)
{
    for (size_t length; *(words += strspn(words, " ")); words += length) {
        length = strcspn(words, " ");
        if (length == strlen(word) && memcmp(word, words, length) == 0)
            return true;
    }
    return false;
}
