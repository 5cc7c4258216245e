/* Compares a fixture's buffers with what is expected, on the device, and explains a difference. */
#include <inttypes.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "tuner/measure/fixture.h"

/* What one launch of the probe compares. */
typedef struct window {
    const operand *operand;
    ktune_buffer got, expected;
    int64_t offset; /* in bytes from the operand's data */
    size_t bytes;
} window;

typedef struct comparison {
    fixture *fixture;
    uint32_t leeway;
    size_t count;
    window windows[FOUND_SLOTS];
    uint32_t found[FOUND_SLOTS];
} comparison;

static ktune_status add_range(comparison *comparison, window range)
{
    const operand *operand = range.operand;
    ktune_dtype type = operand->type;
    size_t size = dtypes[type].size;
    rig *rig = comparison->fixture->rig;
    for (size_t done = 0; done < range.bytes; done += PROBE_WINDOW) {
        window part = {operand, buffer_at(range.got, done), buffer_at(range.expected, done),
                       range.offset + (int64_t)done, min_u64(range.bytes - done, PROBE_WINDOW)};
        bool has_bound =
            operand->bound.handle && part.offset >= 0 && (size_t)part.offset < operand->bytes;
        size_t bounded =
            has_bound ? min_u64(operand->bytes - (size_t)part.offset, part.bytes) / size : 0;
        if (comparison->count == FOUND_SLOTS)
            return fail(KTUNE_OVER_LIMIT, "the buffers hold over %zu GiB",
                        (size_t)(FOUND_SLOTS * PROBE_WINDOW / GIB));
        shape sizes = {{(int64_t)part.bytes / 4, (int64_t)bounded, type, (int64_t)size, POISON,
                        (int64_t)comparison->count, comparison->leeway}};
        ktune_buffer bound =
            has_bound ? buffer_at(operand->bound, (size_t)part.offset / size * sizeof(float))
                      : part.expected;
        TRY(rig_probe(rig, "compare", &sizes,
                      (ktune_buffer[]){part.got, part.expected, bound, rig->found}));
        comparison->windows[comparison->count++] = part;
    }
    return KTUNE_OK;
}

static ktune_status add_operand(comparison *comparison, const operand *operand)
{
    size_t front = comparison->fixture->front;
    ktune_buffer work = operand->work,
                 want = operand->expected.handle ? operand->expected : operand->initial;
    TRY(add_range(comparison,
                  (window){operand, buffer_at(work, front - GUARD_BYTES),
                           buffer_at(want, front - GUARD_BYTES), -GUARD_BYTES, GUARD_BYTES}));
    return add_range(comparison, (window){operand, buffer_at(work, front), buffer_at(want, front),
                                          0, round_up(operand->bytes, 8) + GUARD_BYTES});
}

static ktune_status add_workspace(comparison *comparison, const operand *workspace)
{
    if (workspace->bytes == 0)
        return KTUNE_OK;
    TRY(add_range(comparison, (window){workspace, workspace->work, workspace->initial, -GUARD_BYTES,
                                       GUARD_BYTES}));
    return add_range(comparison,
                     (window){workspace, buffer_at(workspace->work, GUARD_BYTES + workspace->bytes),
                              workspace->initial, (int64_t)workspace->bytes, GUARD_BYTES});
}

static ktune_status explain(queue *queue, const window *window, size_t element,
                            verdict *out_verdict)
{
    const operand *operand = window->operand;
    const char *name = operand->spec->declared.name;
    ktune_dtype type = operand->type;
    size_t size = dtypes[type].size;
    int64_t index = window->offset / (int64_t)size + (int64_t)element;
    uint64_t got = 0, want = 0, poison = (uint64_t)POISON << 32 | POISON;
    float bound = 0;
    TRY(queue_read(queue, &got, buffer_at(window->got, element * size), size));
    TRY(queue_read(queue, &want, buffer_at(window->expected, element * size), size));
    bool inside = index >= 0 && (size_t)index * size < operand->bytes;
    if (inside && operand->bound.handle)
        TRY(queue_read(queue, &bound, buffer_at(operand->bound, (size_t)index * sizeof bound),
                       sizeof bound));

    int digits = size == 8 ? 17 : 9;
    double is = dtype_load(type, &got, 0), should_be = dtype_load(type, &want, 0);
    *out_verdict = inside ? VERDICT_WRONG : VERDICT_OVERRUN;
    if (!inside)
        set_error("%s[%" PRId64 "] was written, outside its %zu elements", name, index,
                  operand->bytes / size);
    else if (!operand->bound.handle)
        set_error("the input %s[%" PRId64 "] was changed from %.*g to %.*g", name, index, digits,
                  should_be, digits, is);
    else if (bound < 0 && dtype_is_float(type))
        set_error("%s[%" PRId64 "] is %.*g; the reference leaves it untouched", name, index, digits,
                  is);
    else
        set_error("%s[%" PRId64 "] is %.*g%s; expected %.*g within %.3g", name, index, digits, is,
                  size > 1 && !memcmp(&got, &poison, size) ? " (never written)" : "", digits,
                  should_be, bound < 0 ? 0 : bound);
    return KTUNE_OK;
}

ktune_status fixture_compare_loosely(fixture *fixture, uint32_t leeway, verdict *out_verdict)
{
    static comparison comparison;
    rig *rig = fixture->rig;
    comparison.fixture = fixture;
    comparison.leeway = leeway;
    comparison.count = 0;
    TRY(rig_fill(rig, rig->found, sizeof comparison.found, 0, UINT32_MAX));
    for (size_t i = 0; i < fixture->count; i++)
        TRY(add_operand(&comparison, &fixture->operands[i]));
    TRY(add_workspace(&comparison, &fixture->workspace));
    TRY(queue_read(rig->queue, comparison.found, rig->found, comparison.count * sizeof(uint32_t)));
    *out_verdict = VERDICT_RIGHT;
    for (size_t i = 0; i < comparison.count; i++)
        if (comparison.found[i] != UINT32_MAX)
            return explain(rig->queue, &comparison.windows[i], comparison.found[i], out_verdict);
    return KTUNE_OK;
}

ktune_status fixture_compare(fixture *fixture, verdict *out_verdict)
{
    return fixture_compare_loosely(fixture, 1, out_verdict);
}
