#include "backends/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/cpu/topology.h"
#include "backends/support/file.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"

/* A file is named by its key, and holds a backend's binary and then its checksum. Past MOST_BYTES,
 * the files that were used longest ago are deleted. A process looks at its first write, and again
 * whenever it has written PRUNING_BYTES. */
#define MOST_BYTES GIB
#define PRUNING_BYTES (32 * MIB)
enum { NAME_LENGTH = 16 };

uint64_t disk_cache_key(const target *target, const program_source *source, uint64_t program_key)
{
    static const char *const variables[] = {
        "CC",           "CPATH",         "C_INCLUDE_PATH",
        "LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
        "CUDA_HOME",    "ROCM_PATH",     "POCL_EXTRA_BUILD_FLAGS"};
    uint64_t hash = hash_text(program_key, target->architecture);
    hash = hash_number(hash, target->is_gpu ? target->device_id : cpu_instruction_set());
    hash = hash_bytes(hash, &target->limits[LIMIT_SUBGROUP_SIZE], sizeof *target->limits);
    hash = hash_bytes(hash, &target->limits[LIMIT_MATRIX_M], 3 * sizeof *target->limits);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hash = hash_text(hash, secure_getenv(variables[i]));
    for (size_t i = 0; i < source->option_count; i++) {
        blob linked;
        if (source->options[i][0] != '/' || file_read(source->options[i], GIB, &linked) != KTUNE_OK)
            continue;
        hash = hash_bytes(hash, linked.data, linked.size);
        blob_free(&linked);
    }
    return hash;
}

static bool cache_path(uint64_t key, char path[PATH_MAX])
{
    static const char *const places[][2] = {
        {"KTUNE_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/ktune"}, {"HOME", "/.cache/ktune"}};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *folder = secure_getenv(places[i][0]);
        if (folder && *folder)
            return snprintf(path, PATH_MAX, "%s%s/%016" PRIx64, folder, places[i][1], key) <
                   PATH_MAX;
    }
    return false;
}

bool disk_cache_read(uint64_t key, blob *out_binary)
{
    uint64_t checksum;
    char path[PATH_MAX];
    if (!cache_path(key, path) || file_read(path, GIB, out_binary) != KTUNE_OK)
        return false;
    if (out_binary->size >= sizeof checksum) {
        out_binary->size -= sizeof checksum;
        memcpy(&checksum, out_binary->data + out_binary->size, sizeof checksum);
        out_binary->data[out_binary->size] = '\0';
        if (checksum == hash_bytes(key, out_binary->data, out_binary->size)) {
            utimensat(AT_FDCWD, path, NULL, 0);
            return true;
        }
    }
    blob_free(out_binary);
    return false;
}

typedef struct cached_file {
    uint64_t used, bytes;
    char name[NAME_LENGTH + 1];
} cached_file;

/* The folder may be one that holds other things too. */
static cached_file *list_files(DIR *folder, size_t *out_count, uint64_t *out_bytes)
{
    cached_file *files = NULL, *grown;
    struct stat facts;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strspn(entry->d_name, "0123456789abcdef") != NAME_LENGTH ||
            entry->d_name[NAME_LENGTH] ||
            fstatat(dirfd(folder), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(facts.st_mode))
            continue;
        if (*out_count % 1024 == 0) {
            if (!(grown = reallocarray(files, *out_count + 1024, sizeof *files)))
                break;
            files = grown;
        }
        cached_file *file = &files[(*out_count)++];
        *file = (cached_file){.used = facts.st_mtime, .bytes = (uint64_t)facts.st_size};
        memcpy(file->name, entry->d_name, NAME_LENGTH);
        *out_bytes += file->bytes;
    }
    return files;
}

static void prune(const char *path)
{
    DIR *folder = opendir(path);
    size_t count = 0;
    uint64_t bytes = 0;
    if (!folder)
        return;
    cached_file *files = list_files(folder, &count, &bytes);
    if (files && bytes > MOST_BYTES - PRUNING_BYTES) {
        qsort(files, count, sizeof *files, by_first_u64);
        for (size_t i = 0; i < count && bytes > MOST_BYTES / 4 * 3; bytes -= files[i++].bytes)
            unlinkat(dirfd(folder), files[i].name, 0);
    }
    free(files);
    closedir(folder);
}

void disk_cache_write(uint64_t key, blob binary)
{
    static _Atomic uint64_t written;
    uint64_t checksum = hash_bytes(key, binary.data, binary.size);
    char path[PATH_MAX];
    blob file;
    if (!cache_path(key, path) || blob_allocate(binary.size + sizeof checksum, &file) != KTUNE_OK)
        return;
    memcpy(file.data, binary.data, binary.size);
    memcpy(file.data + binary.size, &checksum, sizeof checksum);
    file_replace(path, file.data, file.size, false);

    uint64_t before = atomic_fetch_add(&written, file.size);
    path[strlen(path) - NAME_LENGTH] = '\0';
    if (before == 0 || before / PRUNING_BYTES != (before + file.size) / PRUNING_BYTES)
        prune(path);
    blob_free(&file);
}
