#include "runtime/tally.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "backends/support/numbers.h"

/* The runtime has no YAML reader, and takes only the lines that it writes. Whatever stands between
 * the first line and the list, such as a budget, is the user's to change. */
#define FIRST_LINE "# The shapes that a program dispatched."
#define PREAMBLE FIRST_LINE " A weight is a number of calls.\nname: recorded\nbudget: 2m\n"
#define BEFORE_ENTRY "  - "
#define AFTER_ENTRY "\n    shapes:\n"
#define BEFORE_SIZES "      - {"
#define AFTER_SIZES "weight: "

static int by_text(const void *a, const void *b)
{
    const tally_line *first = a, *second = b;
    int order = strcmp(first->entry, second->entry);
    return order ? order : strverscmp(first->sizes, second->sizes);
}

tally_line *tally_find(tally *tally, const char *entry, const char *sizes)
{
    tally_line **known = (tally_line **)tfind(&(tally_line){0, (char *)entry, (char *)sizes},
                                              &tally->lines, by_text);
    if (known)
        return *known;
    tally_line *fresh = calloc(1, sizeof *fresh + strlen(entry) + strlen(sizes) + 2);
    if (!fresh)
        return NULL;
    fresh->entry = (char *)(fresh + 1);
    fresh->sizes = stpcpy(fresh->entry, entry) + 1;
    stpcpy(fresh->sizes, sizes);
    if (tsearch(fresh, &tally->lines, by_text))
        return fresh;
    free(fresh);
    return NULL;
}

/* The node's line at its one visit in order, and else NULL. */
static tally_line *line_in_order(const void *node, VISIT visit)
{
    return visit == postorder || visit == leaf ? *(tally_line *const *)node : NULL;
}

static void clear_line(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (line_in_order(node, visit))
        line_in_order(node, visit)->calls = 0;
}

void tally_clear(tally *tally)
{
    twalk(tally->lines, clear_line);
}

/* ---- The file ---- */

typedef struct recording {
    blob text; /* cut off after its preamble */
    tally tally;
    ktune_status status;
    FILE *stream;
    const char *entry; /* that is being written */
    tally_visitor *visit;
    void *state;
} recording;

/* Ends the text before `mark`, and gives what follows that. NULL if there is no such mark. */
static char *cut_at(char *text, const char *mark)
{
    char *found = strstr(text, mark);
    if (found)
        *found = '\0';
    return found ? found + strlen(mark) : NULL;
}

static bool skip(char **text, const char *opening)
{
    bool matches = *text && strncmp(*text, opening, strlen(opening)) == 0;
    *text += matches ? strlen(opening) : 0;
    return matches;
}

/* Undoes what an editor may do: a byte order mark, CRLF, spaces at lines' ends, and blank lines in
 * the list. */
static void tidy(char *text)
{
    char *end = text;
    bool is_in_list = false;
    for (const char *line = skip_byte_order_mark(text), *next; *line; line = next) {
        size_t length = strcspn(line, "\n");
        next = line + length + (line[length] != '\0');
        while (length > 0 && strchr(" \t\r", line[length - 1]))
            length--;
        if (is_in_list && length == 0)
            continue;
        is_in_list |= strncmp(line, "tune:", strlen("tune:")) == 0;
        if (end > text)
            *end++ = '\n';
        end = (char *)memmove(end, line, length) + length;
    }
    *end = '\0';
}

/* Skips the end of a line, or of the text. */
static bool skip_line_end(char **text)
{
    return skip(text, "\n") || (*text && !**text);
}

static bool read_list(recording *recording)
{
    tidy(recording->text.data);
    char *next = recording->text.data, *entry = NULL;
    if (!skip(&next, FIRST_LINE) || !(next = cut_at(next, "\ntune:")))
        return false;
    skip(&next, " []");
    if (!skip_line_end(&next))
        return false;
    while (next && *next) {
        if (skip(&next, BEFORE_ENTRY)) {
            entry = next;
            next = cut_at(next, AFTER_ENTRY);
            continue;
        }
        char *sizes = entry && skip(&next, BEFORE_SIZES) ? next : NULL;
        next = sizes ? cut_at(next, AFTER_SIZES) : NULL;
        tally_line *line =
            next && !strchr(sizes, '\n') ? tally_find(&recording->tally, entry, sizes) : NULL;
        if (!line)
            return false;
        line->calls += strtoull(next, &next, 10);
        if (!skip(&next, "}") || !skip_line_end(&next))
            return false;
    }
    return next;
}

/* Free the recording after a failure too. */
static ktune_status read_file(int descriptor, const char *path, recording *out_recording)
{
    if (descriptor_read(descriptor, GIB, &out_recording->text) != KTUNE_OK)
        return fail(KTUNE_IO_ERROR, "cannot read %s: %s", path, ktune_last_error());
    if (out_recording->text.size > 0 && !read_list(out_recording))
        return fail(
            KTUNE_INVALID,
            "%s is not a record as ktune wrote it, and is left alone; record to another file",
            path);
    return KTUNE_OK;
}

static void recording_free(recording *recording)
{
    blob_free(&recording->text);
    tdestroy(recording->tally.lines, free);
}

ktune_status tally_check_file(const char *path)
{
    recording recording = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return KTUNE_OK;
    ktune_status status = read_file(descriptor, path, &recording);
    recording_free(&recording);
    close(descriptor);
    return status;
}

static void visit_line(const void *node, VISIT visit, void *state)
{
    recording *recording = state;
    if (line_in_order(node, visit) && recording->status == KTUNE_OK)
        recording->status = recording->visit(recording->state, line_in_order(node, visit));
}

ktune_status tally_read_file(const char *path, tally_visitor *visit, void *state)
{
    recording recording = {.visit = visit, .state = state};
    TRY(file_read(path, GIB, &recording.text));
    if (read_list(&recording))
        twalk_r(recording.tally.lines, visit_line, &recording);
    else
        recording.status = fail(KTUNE_INVALID, "%s is not a record as ktune wrote it", path);
    recording_free(&recording);
    return recording.status;
}

static void add_line(const void *node, VISIT visit, void *state)
{
    recording *recording = state;
    const tally_line *own = line_in_order(node, visit);
    if (!own || own->calls == 0)
        return;
    tally_line *sum = tally_find(&recording->tally, own->entry, own->sizes);
    if (sum)
        sum->calls += own->calls;
    else
        recording->status = out_of_memory();
}

static void print_line(const void *node, VISIT visit, void *state)
{
    recording *recording = state;
    const tally_line *line = line_in_order(node, visit);
    if (!line)
        return;
    if (strcmp(line->entry, recording->entry) != 0)
        fprintf(recording->stream, BEFORE_ENTRY "%s" AFTER_ENTRY, line->entry);
    fprintf(recording->stream, BEFORE_SIZES "%s" AFTER_SIZES "%" PRIu64 "}\n", line->sizes,
            line->calls);
    recording->entry = line->entry;
}

static ktune_status print_recording(const void *state, FILE *stream)
{
    recording recording = *(const struct recording *)state;
    recording.stream = stream;
    recording.entry = "";
    fprintf(stream, recording.text.size ? "%s\n" : PREAMBLE "%.0s", recording.text.data);
    fputs(recording.tally.lines ? "tune:\n" : "tune: []\n", stream);
    twalk_r(recording.tally.lines, print_line, &recording);
    return KTUNE_OK;
}

/* The file is replaced whole, so the one that was locked may no longer be the one at the path. */
static int open_locked(const char *path)
{
    for (;;) {
        struct stat locked, current;
        int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
        }
        if (descriptor < 0 || fstat(descriptor, &locked) != 0 ||
            (stat(path, &current) == 0 && current.st_ino == locked.st_ino))
            return descriptor;
        close(descriptor);
    }
}

ktune_status tally_add_to_file(tally *tally, const char *path)
{
    recording recording = {0};
    int descriptor = open_locked(path);
    if (descriptor < 0)
        return fail(KTUNE_IO_ERROR, "cannot write the record %s: %m", path);
    recording.status = read_file(descriptor, path, &recording);
    if (recording.status == KTUNE_OK)
        twalk_r(tally->lines, add_line, &recording);
    ktune_status status = recording.status == KTUNE_OK
                              ? file_replace_by(path, print_recording, &recording, false)
                              : recording.status;
    if (status == KTUNE_OK)
        tally_clear(tally);
    recording_free(&recording);
    close(descriptor);
    return status;
}
