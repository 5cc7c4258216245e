#include "tuner/measure/failure.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "backends/support/numbers.h"
#include "backends/support/status.h"

/* Some drivers say nothing of why a compile failed. */
static bool is_full(const char *folder)
{
    struct statvfs disk;
    return folder && statvfs(folder, &disk) == 0 && disk.f_blocks > 0 &&
           (disk.f_bavail * disk.f_frsize < MIB || (disk.f_files > 0 && disk.f_favail < 8));
}

bool is_machines_failure(const char *log)
{
    static const char *const phrases[] = {"No space left on device",
                                          "Disk quota exceeded",
                                          "File too large",
                                          "File size limit exceeded",
                                          "Read-only file system",
                                          "Input/output error",
                                          "Stale file handle",
                                          "Too many open files",
                                          "create temporary file",
                                          "make temporary file",
                                          "Cannot allocate memory",
                                          "out of memory",
                                          "memory exhausted",
                                          "std::bad_alloc",
                                          "failed to map segment",
                                          "Resource temporarily unavailable",
                                          "stopped from outside",
                                          "Killed signal",
                                          "Terminated signal",
                                          "terminated with signal 9",
                                          "terminated with signal 15",
                                          "execute command: Killed",
                                          "execute command: Terminated",
                                          "Killed\n",
                                          "Terminated\n"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (strcasestr(log, phrases[i]))
            return true;
    const char *temporary = getenv("TMPDIR"), *cache = getenv("XDG_CACHE_HOME");
    return is_full(temporary ? temporary : "/tmp") || is_full(cache ? cache : getenv("HOME"));
}
