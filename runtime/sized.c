/* Structs that begin with their own size. */
#include <string.h>

#include "backends/support/numbers.h"
#include "runtime/objects.h"

static ktune_status check_size(const char *name, size_t size, size_t least)
{
    if (size < least || size > 4096)
        return fail(KTUNE_INVALID, "%s.size is %zu; set it to sizeof(%s)", name, size, name);
    return KTUNE_OK;
}

ktune_status read_sized(const char *name, const void *theirs, size_t least, void *out_ours,
                        size_t our_size)
{
    size_t size = *(const size_t *)theirs;
    TRY(check_size(name, size, least));
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return fail(KTUNE_UNSUPPORTED, "%s uses a field that ktune %s lacks", name,
                        KTUNE_VERSION);
    if (size < our_size)
        memset(out_ours, 0, our_size);
    memcpy(out_ours, theirs, min_u64(size, our_size));
    return KTUNE_OK;
}

ktune_status write_sized(const char *name, void *theirs, const void *ours, size_t our_size)
{
    size_t size = *(size_t *)theirs;
    TRY(check_size(name, size, 2 * sizeof size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, min_u64(size, our_size));
    *(size_t *)theirs = size;
    return KTUNE_OK;
}
