#include "tuner/manifest/linked.h"

#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "backends/support/hash.h"
#include "tuner/manifest/input.h"
#include "tuner/manifest/source.h"
#include "tuner/support/memory.h"

/* Beside the manifest, or else from the working folder, as the compiler would take it. A worker
 * asks what the tuner found, since its machine may have other files. */
static const char *find(const node *written, const char *name, mode_t kind)
{
    const char *key = keep_format("\nlinked %s from %s", name, written->file);
    const char *const places[] = {input_path(written->file, name), name};
    char whole[PATH_MAX];
    struct stat facts;
    for (size_t i = 0; !input_find(key) && i < COUNT_OF(places); i++)
        if (realpath(places[i], whole) && stat(whole, &facts) == 0 &&
            (facts.st_mode & S_IFMT) == kind)
            input_add(key, whole, strlen(whole));
    return input_find(key) ? input_find(key)->data : NULL;
}

static uint64_t hash_file(uint64_t hash, const node *written, const char *path)
{
    if (!is_one_of(strrchr(keep_format(".%s", path), '.'), ".c .cc .cpp .S"))
        return hash_number(hash, input_hash(written->where, path));
    return hash_text(
        hash, source_expand(&(node){.text = path, .file = "", .where = written->where}, NULL, 0));
}

/* Only libraries in the -L folders: the system's belong to the machine, as its compiler does. */
static uint64_t hash_library(uint64_t hash, const node *written, const char *name,
                             const char *const *options, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strncmp(options[i], "-L", 2) != 0)
            continue;
        const char *folder = options[i][2] || i + 1 == count ? options[i] + 2 : options[i + 1];
        for (int is_shared = 0; is_shared <= 1; is_shared++) {
            const char *file =
                name[0] == ':' ? name + 1 : keep_format("lib%s.%s", name, is_shared ? "so" : "a");
            const char *path = find(written, keep_format("%s/%s", folder, file), S_IFREG);
            hash = path ? hash_file(hash, written, path) : hash;
        }
    }
    return hash;
}

const char *resolve_linked_files(const node *written, const char **options, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const char *word = options[i], *path = word[0] == '-' ? NULL : find(written, word, S_IFREG);
        if (word[0] == '@')
            input_reject(written->where,
                         "an edit to the options in '%s' would go unnoticed; list them here",
                         word + 1);
        if (strncmp(word, "-l", 2) == 0)
            hash = hash_library(hash, written, word + 2, options, count);
        hash = path ? hash_file(hash, written, path) : hash;
        options[i] = path ? path : word;
    }
    return hash ? keep_format(LINKED_MARK "0x%" PRIx64, hash) : NULL;
}

bool launch_has_linked_files(const launch_spec *launch)
{
    return launch->option_count > 0 && strncmp(launch->options[launch->option_count - 1],
                                               LINKED_MARK, strlen(LINKED_MARK)) == 0;
}

typedef struct closure {
    const char *where, *root; /* the latter is the folder that has kernels/ */
    const char *stems;        /* those that are done, each between newlines */
    text text;
} closure;

static void add_stem(closure *closure, const char *path)
{
    static const char include[] = "#include \"kernels/";
    const char *stem =
        keep_copy(path, (size_t)(basename(path) - path) + strcspn(basename(path), "."));
    if (strstr(closure->stems, keep_format("\n%s\n", stem)))
        return;
    closure->stems = keep_format("%s%s\n", closure->stems, stem);
    const char *pattern = "";
    for (const char *c = stem; *c; c++)
        pattern = keep_format("%s%s%c", pattern, strchr("*?[\\", *c) ? "\\" : "", *c);
    glob_t found = {0};
    glob(keep_format("%s.*[ch]", pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *text = input_text(closure->where, found.gl_pathv[i]);
        fputs(text, closure->text.stream);
        while ((text = strstr(text, include))) {
            text += strlen(include);
            if (strncmp(text, "engine/", strlen("engine/")) != 0)
                add_stem(closure, keep_format("%s/kernels/%.*s", closure->root,
                                              (int)strcspn(text, "\""), text));
        }
    }
    globfree(&found);
}

const char *linked_sources(const node *source)
{
    char whole[PATH_MAX];
    input_read(source->where, node_path(source));
    must(realpath(node_path(source), whole));
    char *root = keep_format("%s", whole), *last = NULL;
    for (char *at = root; (at = strstr(at, "/kernels/")); at++)
        last = at;
    *(last ? last : root) = '\0';
    closure closure = {source->where, root, "\n"};
    keep_begin(&closure.text);
    add_stem(&closure, whole);
    return keep_end(&closure.text);
}
