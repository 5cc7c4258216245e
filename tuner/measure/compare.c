#include "tuner/measure/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "tuner/measure/tolerance.h"

/* What one launch of the probe compares. */
typedef struct window {
    const operand *operand;
    ktune_buffer got, expected;
    int64_t offset; /* in bytes from the operand's data */
    size_t bytes;
} window;

/* What the probe finds in a window. All three start as UINT32_MAX, which is -1. */
typedef struct finding {
    uint32_t first_wrong, inward, outward;
} finding;

enum {
    FINDING_WORDS = sizeof(finding) / sizeof(uint32_t),
    MOST_WINDOWS = FOUND_SLOTS / FINDING_WORDS
};

typedef struct comparison {
    fixture *fixture;
    uint32_t leeway;
    bool is_coarse; /* an element may also be off by 2^-10 of its value */
    size_t count;
    window windows[MOST_WINDOWS];
    finding found[MOST_WINDOWS];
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
        if (comparison->count == MOST_WINDOWS)
            return fail(KTUNE_OVER_LIMIT, "the buffers hold over %zu GiB",
                        (size_t)(MOST_WINDOWS * PROBE_WINDOW / GIB));
        shape sizes = {{(int64_t)part.bytes / 4, (int64_t)bounded, type, (int64_t)size, POISON,
                        (int64_t)comparison->count * FINDING_WORDS, comparison->leeway,
                        comparison->is_coarse}};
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

static ktune_status read_fault(queue *queue, const window *window, size_t element, fault *out_fault)
{
    const operand *operand = window->operand;
    size_t size = dtypes[operand->type].size;
    int64_t index = window->offset / (int64_t)size + (int64_t)element;
    uint64_t got = 0, want = 0, poison = (uint64_t)POISON << 32 | POISON;
    float bound = 0;
    TRY(queue_read(queue, &got, buffer_at(window->got, element * size), size));
    TRY(queue_read(queue, &want, buffer_at(window->expected, element * size), size));
    bool inside = index >= 0 && (size_t)index * size < operand->bytes;
    if (inside && operand->bound.handle)
        TRY(queue_read(queue, &bound, buffer_at(operand->bound, (size_t)index * sizeof bound),
                       sizeof bound));
    double expected = dtype_load(operand->type, &want, 0);
    *out_fault = (fault){!inside                                    ? FAULT_OVERRUN
                         : !operand->bound.handle                   ? FAULT_INPUT
                         : size > 1 && !memcmp(&got, &poison, size) ? FAULT_UNWRITTEN
                                                                    : FAULT_VALUE,
                         operand,
                         index,
                         dtype_load(operand->type, &got, 0),
                         expected,
                         bound < 0 && bound > -1 ? -bound * fabs(expected) : bound};
    return KTUNE_OK;
}

/* A conversion that truncates is never off by more than a step, which any tolerance allows. But it
 * is off in up to half of the elements, and always the same way. */
static void note_bias(const window *window, finding found, fault *fault)
{
    const operand *operand = window->operand;
    uint64_t inward = found.inward + 1U, outward = found.outward + 1U,
             most = max_u64(inward, outward);
    uint64_t count = min_u64(window->bytes / dtypes[operand->type].size, operand->count);
    if (most >= 64 && most >= count / 8 && most <= count / 4 * 3 &&
        most >= 16 * min_u64(inward, outward) && !tolerance_is_given(&operand->spec->tolerance))
        *fault =
            (struct fault){FAULT_BIAS, operand, .got = (double)inward, .expected = (double)outward};
}

static void describe(const fault *fault, data_set data)
{
    const operand *operand = fault->operand;
    const char *name = operand->spec->declared.name;
    int digits = dtypes[operand->type].size == 8 ? 17 : 9;
    if (fault->kind == FAULT_OVERRUN)
        set_error("%s[%" PRId64 "] was written, outside its %zu elements", name, fault->index,
                  operand->bytes / dtypes[operand->type].size);
    else if (fault->kind == FAULT_INPUT)
        set_error("the input %s[%" PRId64 "] was changed from %.*g to %.*g", name, fault->index,
                  digits, fault->expected, digits, fault->got);
    else if (fault->kind == FAULT_BIAS)
        set_error("%s is not rounded to nearest: %.0f elements are a step too near to zero, and "
                  "%.0f too far",
                  name, fault->got, fault->expected);
    else if (fault->kind == FAULT_TOTAL)
        set_error("the errors of %s add up to %.3g; %.3g is allowed", name, fault->got,
                  fault->bound);
    else if (fault->bound < 0 && dtype_is_float(operand->type))
        set_error("%s[%" PRId64 "] is %.*g; the reference leaves it untouched", name, fault->index,
                  digits, fault->got);
    else
        set_error("%s[%" PRId64 "] is %.*g%s; expected %.*g within %.3g", name, fault->index,
                  digits, fault->got, fault->kind == FAULT_UNWRITTEN ? " (never written)" : "",
                  digits, fault->expected, fmax(fault->bound, 0));
    set_error("%s%s", ktune_last_error(), data_set_phrase(data));
}

/* A built-in reference's bounds hold for terms of mixed sign and size, as the usual data has them.
 * The other data sets are there to show gross faults, and get more room. */
static ktune_status find_fault(fixture *fixture, uint32_t leeway, fault *out_fault)
{
    enum { UNUSUAL_LEEWAY = 16 };
    static comparison comparison;
    rig *rig = fixture->rig;
    comparison.fixture = fixture;
    comparison.is_coarse = !fixture->tolerance && fixture->setting.data.kind != DATA_USUAL;
    comparison.leeway = leeway * (comparison.is_coarse ? UNUSUAL_LEEWAY : 1);
    comparison.count = 0;
    TRY(rig_fill(rig, rig->found, sizeof comparison.found, 0, UINT32_MAX));
    for (size_t i = 0; i < fixture->count; i++)
        TRY(add_operand(&comparison, &fixture->operands[i]));
    TRY(add_workspace(&comparison, &fixture->workspace));
    TRY(queue_read(rig->queue, comparison.found, rig->found, comparison.count * sizeof(finding)));

    *out_fault = (fault){FAULT_NONE};
    for (size_t i = 0; i < comparison.count; i++)
        if (comparison.found[i].first_wrong != UINT32_MAX)
            return read_fault(rig->queue, &comparison.windows[i], comparison.found[i].first_wrong,
                              out_fault);
    if (leeway == 1 && fixture->setting.data.kind == DATA_USUAL &&
        !tolerance_is_given(&fixture->kernel->tolerance))
        for (size_t i = 0; i < comparison.count; i++)
            note_bias(&comparison.windows[i], comparison.found[i], out_fault);
    return KTUNE_OK;
}

ktune_status fixture_compare(fixture *fixture, uint32_t leeway, fault *out_fault)
{
    TRY(host_sort_results(fixture));
    for (bool may_pass = true; may_pass;) {
        TRY(find_fault(fixture, leeway, out_fault));
        may_pass = false;
        if (out_fault->kind == FAULT_VALUE && fixture->tolerance)
            TRY(tolerance_refine(fixture, out_fault, &may_pass));
    }
    if (out_fault->kind == FAULT_NONE && fixture->tolerance)
        TRY(tolerance_check_totals(fixture, out_fault));
    if (out_fault->kind != FAULT_NONE)
        describe(out_fault, fixture->setting.data);
    return KTUNE_OK;
}
