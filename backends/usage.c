#include "backends/usage.h"

#include <search.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "backends/support/status.h"

typedef struct block {
    uint64_t handle;
    size_t bytes;
} block;

ktune_status usage_add(usage *usage, const void *handle, size_t bytes)
{
    block *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return out_of_memory();
    *fresh = (block){(uintptr_t)handle, bytes};
    pthread_mutex_lock(&usage->mutex);
    block **found = (block **)tsearch(fresh, &usage->blocks, by_first_u64);
    bool added = found && *found == fresh;
    usage->bytes += added ? bytes : 0;
    usage->peak_bytes = max_u64(usage->peak_bytes, usage->bytes);
    usage->allocations += added;
    pthread_mutex_unlock(&usage->mutex);
    if (!added)
        free(fresh);
    return found ? KTUNE_OK : out_of_memory(); // NOLINT(clang-analyzer-unix.Malloc): in the tree
}

void usage_remove(usage *usage, const void *handle)
{
    pthread_mutex_lock(&usage->mutex);
    block **found = (block **)tfind(&(block){(uintptr_t)handle}, &usage->blocks, by_first_u64);
    block *gone = found ? *found : NULL;
    if (gone) {
        usage->bytes -= gone->bytes;
        tdelete(gone, &usage->blocks, by_first_u64);
    }
    pthread_mutex_unlock(&usage->mutex);
    free(gone);
}

void usage_free(usage *usage)
{
    tdestroy(usage->blocks, free);
}
