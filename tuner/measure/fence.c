#include "tuner/measure/fence.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"

/* A kernel may count on the alignment that the library's buffers have, up to a cache line. */
enum { ALIGNMENT = 64 };
#define FENCE_BYTES (64 * MIB)

/* A copy of one operand. The pages that it lies in also hold what they can of its guard zones. */
typedef struct pen {
    const operand *operand;
    char *mapping, *pages, *data;
    size_t mapping_bytes, page_bytes;
} pen;

static pen pens[MAX_ARGS];

/* The signal's default action follows, when the access is repeated. */
static void name_the_element(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    for (const pen *pen = pens; pen < pens + MAX_ARGS; pen++) {
        const char *address = info->si_addr;
        if (!pen->mapping || address < pen->mapping || address >= pen->mapping + pen->mapping_bytes)
            continue;
        // NOLINTNEXTLINE(bugprone-signal-handler): the process is ending, and holds no lock here
        dprintf(STDERR_FILENO, "%s[%td] was read or written, outside its %zu elements",
                pen->operand->spec->declared.name,
                (address - pen->data) / (ptrdiff_t)dtypes[pen->operand->type].size,
                pen->operand->count);
    }
}

static ktune_status open_pen(const fixture *fixture, size_t place, fence_side side, pen *out_pen)
{
    const operand *operand = &fixture->operands[place];
    size_t skew = fixture->setting.skew, used = round_up(skew + operand->bytes, ALIGNMENT);
    size_t page_bytes = round_up(used, (size_t)getpagesize());
    size_t fence_bytes = FENCE_BYTES + page_bytes, mapping_bytes = page_bytes + 2 * fence_bytes;
    char *mapping =
        mmap(NULL, mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return out_of_memory();
    char *pages = mapping + fence_bytes;
    *out_pen = (pen){operand,       mapping,
                     pages,         pages + skew + (side == FENCE_AFTER ? page_bytes - used : 0),
                     mapping_bytes, page_bytes};
    return mprotect(pages, page_bytes, PROT_READ | PROT_WRITE) == 0 ? KTUNE_OK : out_of_memory();
}

/* Copies the pages to or from the fixture's own buffer, as far as its guard zones reach. */
static void exchange(const fixture *fixture, size_t place, bool to_pen)
{
    const pen *pen = &pens[place];
    size_t before = min_u64((size_t)(pen->data - pen->pages), GUARD_BYTES);
    size_t onwards = min_u64((size_t)(pen->pages + pen->page_bytes - pen->data),
                             pen->operand->bytes + GUARD_BYTES);
    char *own = (char *)fixture->buffers[place].handle + fixture->buffers[place].offset - before;
    memcpy(to_pen ? pen->data - before : own, to_pen ? own : pen->data - before, before + onwards);
}

static ktune_status launch_in_pens(fixture *fixture, const call *call, fence_side side)
{
    ktune_buffer buffers[MAX_ARGS];
    for (size_t i = 0; i < fixture->count; i++) {
        TRY(open_pen(fixture, i, side, &pens[i]));
        exchange(fixture, i, true);
        buffers[i] = (ktune_buffer){pens[i].data, 0};
    }
    struct sigaction naming = {.sa_sigaction = name_the_element,
                               .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)},
                     before;
    sigaction(SIGSEGV, &naming, &before);
    ktune_status status = call_launch(call, fixture->rig->queue, buffers,
                                      buffer_at(fixture->workspace.work, GUARD_BYTES));
    sigaction(SIGSEGV, &before, NULL);
    for (size_t i = 0; i < fixture->count; i++)
        exchange(fixture, i, false);
    return status;
}

ktune_status fence_launch(fixture *fixture, const call *call, fence_side side)
{
    ktune_status status = launch_in_pens(fixture, call, side);
    for (size_t i = 0; i < fixture->count && pens[i].mapping; i++)
        munmap(pens[i].mapping, pens[i].mapping_bytes);
    memset(pens, 0, sizeof pens);
    return status;
}
