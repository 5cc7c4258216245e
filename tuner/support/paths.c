#include "tuner/support/paths.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/support/memory.h"

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* From the root, and with no links as far as it exists. */
static const char *whole_path(const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return keep_format("%s", resolved);
    const char *folder = dirname(keep_format("%s", path)),
               *name = basename(keep_format("%s", path));
    if (strcmp(folder, path) == 0)
        return path;
    folder = whole_path(folder);
    return keep_format("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}

const char *path_from(const char *file, const char *target)
{
    const char *from = whole_path(file), *to = whole_path(target), *way = "";
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++)
        way = keep_format("%s../", way);
    return keep_format("%s%s", way, to + shared);
}

const char *without_extension(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path,
               *dot = strrchr(name, '.');
    return dot && dot != name ? keep_copy(path, (size_t)(dot - path)) : path;
}
