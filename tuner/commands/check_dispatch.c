#include "tuner/commands/check_dispatch.h"

#include <stdio.h>

#include "backends/dtype.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "runtime/selection.h"

enum { QUICK_SHAPES = 3 }; /* at which one config is run */

typedef struct asking {
    const task *task;
    const catalog_kernel *kernel;
    check_cases *cases;
} asking;

static ktune_status select_at(const asking *asking, const shape *shape, entrant *out_entrant)
{
    choice choice;
    TRY(selection_choose(&(question){asking->kernel, asking->task->target, shape}, &choice));
    *out_entrant = choice.entrant;
    return KTUNE_OK;
}

static size_t times_chosen(const check_cases *cases, const entrant *entrant)
{
    size_t times = 0;
    for (size_t i = 0; i < cases->count; i++)
        times += entrant_equal(&cases->items[i].placed.entrant, entrant);
    return times;
}

/* The check shapes are small, so what serves large ones is found there and run at those. */
static void add_for_large_shapes(const asking *asking, const task *tasks, size_t count)
{
    shape large;
    entrant chosen;
    for (size_t i = 0; i < USUAL_SHAPES; i++)
        if (usual_shape(asking->task->kernel, i, &large) &&
            select_at(asking, &large, &chosen) == KTUNE_OK)
            for (size_t t = count; t-- > 0 && times_chosen(asking->cases, &chosen) < QUICK_SHAPES;)
                add_if_legal(&tasks[t], &(check_case){{chosen, tasks[t].shape.shape}},
                             asking->cases);
}

/* From the last shape on, since those have the oddest sizes and layouts. */
size_t choose_dispatched(const table *table, const task *tasks, size_t count, check_cases *cases)
{
    const kernel *kernel = tasks->kernel;
    catalog catalog;
    size_t unserved = 0;
    bool is_built = catalog_build(table, tasks->target, (const struct kernel *[]){kernel, NULL},
                                  &catalog) == KTUNE_OK;
    asking asking = {tasks, is_built ? &catalog.kernels[catalog.kernel_count - 1] : NULL, cases};
    for (size_t t = count; t-- > 0;) {
        check_case next = {{.shape = tasks[t].shape.shape}};
        if (!is_built || select_at(&asking, &next.placed.shape, &next.placed.entrant) != KTUNE_OK) {
            char shape[MAX_PAIRS_TEXT];
            shape_format(kernel, &next.placed.shape, shape);
            printf("%s in %s at %s on %s can't run: %s\n", kernel->name, dtypes[kernel->dtype].name,
                   shape, tasks->target->backend, ktune_last_error());
            unserved++;
        } else if (times_chosen(cases, &next.placed.entrant) < QUICK_SHAPES) {
            add_if_legal(&tasks[t], &next, cases);
        }
    }
    if (is_built)
        add_for_large_shapes(&asking, tasks, count);
    catalog_free(&catalog);
    return unserved;
}

void choose_other_variants(const task *tasks, size_t count, check_cases *cases)
{
    const kernel *kernel = tasks->kernel;
    uint64_t chosen = 0;
    for (size_t i = 0; i < cases->count; i++)
        chosen |= UINT64_C(1) << cases->items[i].placed.entrant.variant;
    for (size_t v = 0; v < kernel->variant_count; v++) {
        for (size_t t = count; t-- > 0 && !(chosen >> v & 1);) {
            check_case next = {{{v}, tasks[t].shape.shape}};
            candidate candidate;
            candidate_init(&candidate, kernel, &kernel->variants[v], tasks->target,
                           &next.placed.shape);
            candidate_take_default(&candidate, &next.placed.entrant.config);
            chosen |= (uint64_t)add_if_legal(&tasks[t], &next, cases) << v;
        }
    }
}
