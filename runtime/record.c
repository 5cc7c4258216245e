#include "runtime/record.h"

#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "backends/support/file.h"
#include "kernels/engine/pairs.h"
#include "runtime/tally.h"

typedef struct profile {
    struct profile *next;
    char path[PATH_MAX];
    tally tally;
    bool has_unsaved;
} profile;

/* Finds a line without making its text. */
typedef struct shortcut {
    const kernel *kernel;
    shape shape;
    bool is_in_graph;
    tally_line *line;
} shortcut;

struct record {
    profile *profile;
    char table_folder[PATH_MAX];
    const char *backend;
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

static int by_shape(const void *a, const void *b)
{
    const shortcut *first = a, *second = b;
    if (first->kernel != second->kernel)
        return (uintptr_t)first->kernel < (uintptr_t)second->kernel ? -1 : 1;
    if (first->is_in_graph != second->is_in_graph)
        return first->is_in_graph ? 1 : -1;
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

static tally_line *find_line(record *record, const shortcut *asked)
{
    char entry[MAX_PAIRS_TEXT] = "", sizes[MAX_PAIRS_TEXT] = "";
    format_entry(record, asked->kernel, entry);
    text_append(entry, sizeof entry, "\n    backend: %s%s", record->backend,
                asked->is_in_graph ? "\n    cache: chain" : "");
    format_sizes(asked->kernel, &asked->shape, sizes);
    return tally_find(&record->profile->tally, entry, sizes);
}

static ktune_status count_call(record *record, const shortcut *asked)
{
    shortcut **known = (shortcut **)tfind(asked, &record->shortcuts, by_shape);
    tally_line *line = known ? (*known)->line : find_line(record, asked);
    if (!line)
        return out_of_memory();
    line->calls++;
    record->profile->has_unsaved = true;
    shortcut *fresh = known ? NULL : malloc(sizeof *fresh);
    if (fresh)
        *fresh = (shortcut){asked->kernel, asked->shape, asked->is_in_graph, line};
    if (fresh && !tsearch(fresh, &record->shortcuts, by_shape))
        free(fresh);
    return KTUNE_OK;
}

ktune_status record_add(record *record, const kernel *kernel, const shape *shape, bool is_in_graph)
{
    return EXCLUSIVELY(count_call(record, &(shortcut){kernel, *shape, is_in_graph}));
}

/* ---- Saving ---- */

static ktune_status save(profile *profile)
{
    TRY(tally_add_to_file(&profile->tally, profile->path));
    profile->has_unsaved = false;
    return KTUNE_OK;
}

ktune_status record_save(record *record)
{
    return EXCLUSIVELY(save(record->profile));
}

/* Nobody is left to return a failure to. */
static void save_if_any(profile *profile)
{
    if (profile->has_unsaved && save(profile) != KTUNE_OK)
        fprintf(stderr, "ktune: the shapes were not recorded: %s\n", ktune_last_error());
    profile->has_unsaved = false;
}

__attribute__((destructor)) static void save_at_exit(void)
{
    pthread_mutex_lock(&mutex);
    for (profile *profile = profiles; profile; profile = profile->next)
        save_if_any(profile);
    pthread_mutex_unlock(&mutex);
}

static void lock_for_fork(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock_in_parent(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The calls so far are the parent's to save. */
static void unlock_in_child(void)
{
    for (profile *profile = profiles; profile; profile = profile->next) {
        tally_clear(&profile->tally);
        profile->has_unsaved = false;
    }
    pthread_mutex_unlock(&mutex);
}

static void watch_forks(void)
{
    pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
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
    *record->profile = (profile){.next = profiles};
    SET_TEXT(record->profile->path, "%s", path);
    profiles = record->profile;
    return KTUNE_OK;
}

ktune_status record_open(const char *path, const char *table_path, const backend *backend,
                         record **out_record)
{
    /* The program may change its folder before the file is written. */
    char whole[PATH_MAX], name[PATH_MAX];
    TRY(file_make_folders(path));
    if (!find_folder(path, whole) || access(whole, W_OK) != 0)
        return fail(KTUNE_IO_ERROR, "cannot write the record %s: %m", path);
    SET_TEXT(name, "%s", path);
    text_append(whole, sizeof whole, "%s", basename(name));

    TRY(tally_check_file(whole));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    record *record = calloc(1, sizeof *record);
    if (!record)
        return out_of_memory();
    record->backend = backend->name;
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

/* ---- Reading ---- */

typedef struct reading {
    const catalog *catalog;
    recorded_call *calls;
    size_t count;
} reading;

/* A table that has moved no longer leads to the manifest's folder, so its name must do. */
static bool is_entry_of(const char *entry, const kernel *kernel)
{
    char own[MAX_PAIRS_TEXT] = "";
    format_entry(&(record){0}, kernel, own);
    const char *name = kernel->path ? strrchr(own, strchr(own, '/') ? '/' : ' ') + 1 : own;
    name += *name == '"';
    for (const char *at = entry; (at = strstr(at, name)); at++)
        if ((at == entry || strchr("/\"", at[-1])) && strchr("\n", at[strlen(name)]))
            return true;
    return false;
}

/* A call that this device can't make was recorded on another. */
static ktune_status read_call(void *state, const tally_line *line)
{
    reading *reading = state;
    const catalog *catalog = reading->catalog;
    recorded_call call = {reading->count ? reading->calls[reading->count - 1].kernel : NULL};
    for (size_t i = 0;
         !call.kernel || !call.kernel->usable || !is_entry_of(line->entry, call.kernel->kernel);
         i++) {
        if (i == catalog->kernel_count)
            return KTUNE_OK;
        call.kernel = &catalog->kernels[i];
    }
    catalog_ready(catalog, call.kernel);
    char pairs[MAX_PAIRS_TEXT];
    SET_TEXT(pairs, "%s", line->sizes);
    for (char *colon; (colon = strstr(pairs, ": ")); *colon = '=')
        memmove(colon + 1, colon + 2, strlen(colon + 1));
    TRY(shape_parse(call.kernel->kernel, pairs, &call.shape));
    if ((reading->count & (reading->count - 1)) == 0) {
        recorded_call *grown = reallocarray(reading->calls, 2 * reading->count + 1, sizeof call);
        if (!grown)
            return out_of_memory();
        reading->calls = grown;
    }
    reading->calls[reading->count++] = call;
    return KTUNE_OK;
}

ktune_status record_read(const char *path, const catalog *catalog, recorded_call **out_calls,
                         size_t *out_count)
{
    reading reading = {catalog};
    ktune_status status = tally_read_file(path, read_call, &reading);
    *out_calls = reading.calls;
    *out_count = reading.count;
    return status;
}
