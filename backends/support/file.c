#include "backends/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static ktune_status system_failure(const char *action, const char *path)
{
    return fail(KTUNE_IO_ERROR, "cannot %s %s: %s", action, path, strerror(errno));
}

ktune_status descriptor_read(int descriptor, size_t limit, blob *out_contents)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        return fail(KTUNE_IO_ERROR, "it is not a regular file");
    if ((size_t)facts.st_size > limit)
        return fail(KTUNE_IO_ERROR, "it has %lld bytes; the limit is %zu", (long long)facts.st_size,
                    limit);
    TRY(blob_allocate((size_t)facts.st_size, out_contents));
    for (size_t done = 0; done < out_contents->size;) {
        ssize_t got =
            pread(descriptor, out_contents->data + done, out_contents->size - done, (off_t)done);
        if (got <= 0) {
            set_error("%s", got < 0 ? strerror(errno) : "it shrank while it was read");
            blob_free(out_contents);
            return KTUNE_IO_ERROR;
        }
        done += (size_t)got;
    }
    return KTUNE_OK;
}

ktune_status file_read(const char *path, size_t limit, blob *out_contents)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return system_failure("read", path);
    ktune_status status = descriptor_read(descriptor, limit, out_contents);
    close(descriptor);
    return status == KTUNE_OK ? status
                              : fail(status, "cannot read %s: %s", path, ktune_last_error());
}

bool descriptor_write(int descriptor, const void *contents, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)contents + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

ktune_status memory_file_create(const void *contents, size_t size, int *out_descriptor)
{
    int descriptor = memfd_create("ktune", MFD_CLOEXEC);
    if (descriptor < 0)
        return system_failure("create", "a file in memory");
    if (!descriptor_write(descriptor, contents, size) || lseek(descriptor, 0, SEEK_SET) != 0) {
        close(descriptor);
        return out_of_memory();
    }
    *out_descriptor = descriptor;
    return KTUNE_OK;
}

ktune_status file_make_folders(const char *path)
{
    char folder[PATH_MAX];
    SET_TEXT(folder, "%s", path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && access(folder, F_OK) != 0)
            return fail(KTUNE_IO_ERROR, "cannot create the folder %s", folder);
        *slash = '/';
    }
    return KTUNE_OK;
}

/* Closes a copy of the descriptor, and so learns of a write that fails only then. */
static ktune_status print_draft(const char *path, int descriptor, printer *print, const void *state,
                                bool durable)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *stream = fdopen(copy, "w");
    if (!stream) {
        close(copy);
        return system_failure("write", path);
    }
    ktune_status status = print(state, stream);
    bool written = fflush(stream) == 0 && !ferror(stream) && (!durable || fsync(descriptor) == 0);
    written &= fclose(stream) == 0;
    return status != KTUNE_OK || written ? status : system_failure("write", path);
}

/* A draft with no name vanishes if the process is killed. NFS has only named ones. */
static int open_draft(const char *final, const char *draft, bool *out_is_named)
{
    char folder[PATH_MAX];
    const char *slash = strrchr(final, '/');
    SET_TEXT(folder, "%.*s.", slash ? (int)(slash + 1 - final) : 0, final);
    int descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    *out_is_named = descriptor < 0;
    return *out_is_named ? open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0666)
                         : descriptor;
}

static bool name_draft(int descriptor, const char *draft)
{
    char own[64];
    SET_TEXT(own, "/proc/self/fd/%d", descriptor);
    unlink(draft);
    return linkat(AT_FDCWD, own, AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0;
}

ktune_status file_replace_by(const char *path, printer *print, const void *state, bool durable)
{
    /* A link is followed, so that the file it names is the one replaced. */
    char resolved[PATH_MAX];
    const char *final = realpath(path, resolved) ? resolved : path;
    struct stat facts;
    bool exists = stat(final, &facts) == 0, is_named;
    if (exists && !S_ISREG(facts.st_mode))
        return fail(KTUNE_IO_ERROR, "cannot replace %s: it is not a regular file", path);
    TRY(file_make_folders(final));

    char draft[PATH_MAX + 32];
    SET_TEXT(draft, "%s.%d.part", final, (int)gettid());
    int descriptor = open_draft(final, draft, &is_named);
    if (descriptor < 0)
        return system_failure("write", path);
    if (exists)
        fchmod(descriptor, facts.st_mode & ACCESSPERMS);
    ktune_status status = print_draft(path, descriptor, print, state, durable);
    if (status == KTUNE_OK &&
        ((!is_named && !name_draft(descriptor, draft)) || rename(draft, final) != 0))
        status = system_failure("write", path);
    if (status != KTUNE_OK)
        unlink(draft);
    close(descriptor);
    return status;
}

static ktune_status print_bytes(const void *state, FILE *stream)
{
    const blob *bytes = state;
    fwrite(bytes->data, 1, bytes->size, stream);
    return KTUNE_OK;
}

ktune_status file_replace(const char *path, const void *contents, size_t size, bool durable)
{
    return file_replace_by(path, print_bytes, &(blob){(char *)contents, size}, durable);
}
