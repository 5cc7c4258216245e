#include "runtime/record.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "backends/support/file.h"
#include "kernels/pairs.h"

/* One shape of one kernel, as the profile's text, so that it outlives the device. */
typedef struct line {
    uint64_t calls;
    char *entry, *sizes;
} line;

typedef struct profile {
    struct profile *next;
    char path[PATH_MAX];
    pid_t owner; /* a child that is forked has nothing of its own to save */
    void *lines; /* a search tree */
} profile;

/* Finds a line without making its text. */
typedef struct shortcut {
    const kernel *kernel;
    shape shape;
    line *line;
} shortcut;

struct record {
    profile *profile;
    char table_folder[PATH_MAX];
    void *shortcuts; /* a search tree */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static profile *profiles;

static ktune_status unlock(ktune_status status)
{
    pthread_mutex_unlock(&mutex);
    return status;
}

#define EXCLUSIVELY(work) (pthread_mutex_lock(&mutex), unlock(work))

/* ---- Counting ---- */

static int by_text(const void *a, const void *b)
{
    const line *first = a, *second = b;
    int order = strcmp(first->entry, second->entry);
    return order ? order : strverscmp(first->sizes, second->sizes);
}

static int by_shape(const void *a, const void *b)
{
    const shortcut *first = a, *second = b;
    if (first->kernel != second->kernel)
        return (uintptr_t)first->kernel < (uintptr_t)second->kernel ? -1 : 1;
    return memcmp(&first->shape, &second->shape, first->kernel->size_count * sizeof(int64_t));
}

/* As YAML has it between double quotes. */
static void append_escaped(char out[MAX_PAIRS_TEXT], const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        text_append(out, MAX_PAIRS_TEXT, *c < ' ' || strchr("\"\\\x7F", *c) ? "\\x%02X" : "%c", *c);
}

/* A kernel whose table names no manifest is left for the user to complete. */
static void format_entry(const record *record, const kernel *kernel, char out[MAX_PAIRS_TEXT])
{
    if (!kernel->path) {
        text_append(out, MAX_PAIRS_TEXT, "kernel: %s\n    dtype: %s", kernel->name,
                    dtypes[kernel->dtype].name);
        return;
    }
    text_append(out, MAX_PAIRS_TEXT, "manifest: \"");
    append_escaped(out, kernel->path[0] && kernel->path[0] != '/' ? record->table_folder : "");
    append_escaped(out, kernel->path[0] ? kernel->path : kernel->name);
    text_append(out, MAX_PAIRS_TEXT, kernel->path[0] ? "\"" : ".yaml\" # a guess at its path");
}

static void format_sizes(const kernel *kernel, const shape *shape, char out[MAX_PAIRS_TEXT])
{
    char pairs[MAX_PAIRS_TEXT], *rest = pairs;
    shape_format(kernel, shape, pairs);
    for (char *value; rest && (value = strsep(&rest, " "))[0];) {
        const char *name = strsep(&value, "=");
        text_append(out, MAX_PAIRS_TEXT, "%s: %s, ", name, value);
    }
}

/* The tree takes the item, which may be NULL. Gives NULL if there is no memory. */
static void *plant(void **tree, int (*order)(const void *, const void *), void *item)
{
    if (item && tsearch(item, tree, order))
        return item;
    free(item);
    return NULL;
}

static line *find_line(record *record, const kernel *kernel, const shape *shape)
{
    char entry[MAX_PAIRS_TEXT] = "", sizes[MAX_PAIRS_TEXT] = "";
    format_entry(record, kernel, entry);
    format_sizes(kernel, shape, sizes);
    line **known = (line **)tfind(&(line){0, entry, sizes}, &record->profile->lines, by_text);
    if (known)
        return *known;
    line *fresh = calloc(1, sizeof *fresh + strlen(entry) + strlen(sizes) + 2);
    if (fresh) {
        fresh->entry = (char *)(fresh + 1);
        fresh->sizes = stpcpy(fresh->entry, entry) + 1;
        stpcpy(fresh->sizes, sizes);
    }
    return plant(&record->profile->lines, by_text, fresh);
}

static ktune_status count_call(record *record, const shortcut *asked)
{
    shortcut **known = (shortcut **)tfind(asked, &record->shortcuts, by_shape);
    line *line = known ? (*known)->line : find_line(record, asked->kernel, &asked->shape);
    if (!line)
        return out_of_memory();
    line->calls++;
    shortcut *fresh = known ? NULL : malloc(sizeof *fresh);
    if (fresh)
        *fresh = (shortcut){asked->kernel, asked->shape, line};
    plant(&record->shortcuts, by_shape, fresh);
    return KTUNE_OK;
}

ktune_status record_add(record *record, const kernel *kernel, const shape *shape)
{
    return EXCLUSIVELY(count_call(record, &(shortcut){kernel, *shape}));
}

/* ---- The file ---- */

typedef struct writing {
    text text;
    const char *entry;
} writing;

static void write_line(const void *node, VISIT visit, void *state)
{
    writing *writing = state;
    const line *line = *(const struct line *const *)node;
    if (visit != postorder && visit != leaf)
        return;
    if (strcmp(line->entry, writing->entry) != 0)
        fprintf(writing->text.stream, "  - %s\n    shapes:\n", line->entry);
    fprintf(writing->text.stream, "      - {%sweight: %" PRIu64 "}\n", line->sizes, line->calls);
    writing->entry = line->entry;
}

static ktune_status write_profile(const profile *profile)
{
    writing writing = {.entry = ""};
    blob contents;
    TRY(text_begin(&writing.text));
    fprintf(writing.text.stream,
            "# The shapes that a program dispatched. A weight is a number of calls.\n"
            "name: recorded\nbudget: 2m\ntune:%s\n",
            profile->lines ? "" : " []");
    twalk_r(profile->lines, write_line, &writing);
    TRY(text_end(&writing.text, &contents));
    ktune_status status = file_replace(profile->path, contents.data, contents.size, false);
    blob_free(&contents);
    return status;
}

ktune_status record_save(record *record)
{
    return EXCLUSIVELY(write_profile(record->profile));
}

/* A program that dispatched nothing, perhaps having failed early, leaves an earlier record be. */
static void save_if_any(const profile *profile)
{
    if (profile->lines && profile->owner == getpid())
        write_profile(profile);
}

__attribute__((destructor)) static void save_at_exit(void)
{
    /* In a forked child, the thread that held the mutex is gone. */
    if (!profiles || profiles->owner != getpid())
        return;
    pthread_mutex_lock(&mutex);
    for (const profile *profile = profiles; profile; profile = profile->next)
        save_if_any(profile);
    pthread_mutex_unlock(&mutex);
}

/* ---- Opening ---- */

/* The real path of the file's folder, with a slash at its end. */
static bool find_folder(const char *file, char out[PATH_MAX])
{
    char copy[PATH_MAX];
    SET_TEXT(copy, "%s", file);
    if (!realpath(dirname(copy), out))
        return false;
    text_append(out, PATH_MAX, "/");
    return true;
}

static ktune_status join_profile(const char *path, record *record)
{
    for (record->profile = profiles; record->profile; record->profile = record->profile->next)
        if (strcmp(record->profile->path, path) == 0)
            return KTUNE_OK;
    record->profile = malloc(sizeof *record->profile);
    if (!record->profile)
        return out_of_memory();
    *record->profile = (profile){.next = profiles, .owner = getpid()};
    SET_TEXT(record->profile->path, "%s", path);
    profiles = record->profile;
    return KTUNE_OK;
}

ktune_status record_open(const char *path, const char *table_path, record **out_record)
{
    /* The program may change its folder before the file is written. */
    char whole[PATH_MAX], name[PATH_MAX];
    TRY(file_make_folders(path));
    if (!find_folder(path, whole) || access(whole, W_OK) != 0)
        return fail(KTUNE_IO_ERROR, "cannot write the record %s: %m", path);
    SET_TEXT(name, "%s", path);
    text_append(whole, sizeof whole, "%s", basename(name));

    record *record = calloc(1, sizeof *record);
    if (!record)
        return out_of_memory();
    if (table_path)
        find_folder(table_path, record->table_folder);
    ktune_status status = EXCLUSIVELY(join_profile(whole, record));
    if (status == KTUNE_OK)
        *out_record = record;
    else
        free(record);
    return status;
}

void record_close(record *record)
{
    if (!record)
        return;
    pthread_mutex_lock(&mutex);
    save_if_any(record->profile);
    pthread_mutex_unlock(&mutex);
    tdestroy(record->shortcuts, free);
    free(record);
}
