#include "runtime/calls/lowering.h"

static const axis single = {.size = 1};

bool is_row_major(matrices matrices)
{
    return (matrices.sizes[COLUMNS] <= 1 || matrices.strides[COLUMNS] == 1) &&
           (matrices.sizes[ROWS] <= 1 || matrices.strides[ROWS] >= matrices.sizes[COLUMNS]);
}

matrices transposed(matrices matrices)
{
    const int64_t *sizes = matrices.sizes, *strides = matrices.strides;
    return (struct matrices){{sizes[BATCH], sizes[COLUMNS], sizes[ROWS]},
                             {strides[BATCH], strides[COLUMNS], strides[ROWS]}};
}

static matrices matrices_of(const contraction *contraction, axis batch, operand operand)
{
    const axis *rows = operand == OPERAND_B ? &contraction->k : &contraction->m;
    const axis *columns = operand == OPERAND_A ? &contraction->k : &contraction->n;
    return (matrices){{batch.strides[operand] ? batch.size : 1, rows->size, columns->size},
                      {batch.strides[operand], rows->strides[operand], columns->strides[operand]}};
}

static bool needs_copy(const contraction *contraction, operand operand)
{
    matrices given = matrices_of(contraction, single, operand);
    return !is_row_major(given) && !is_row_major(transposed(given));
}

static axis take_outer(contraction *contraction, size_t index)
{
    axis taken = contraction->outer[index];
    contraction->outer[index] = contraction->outer[--contraction->outer_count];
    return taken;
}

/* ---- Fewer axes ---- */

/* Leaves nothing of an empty C, and no strides of operands that are not read. */
static void drop_unused(contraction *contraction, bool has_terms)
{
    bool is_empty = contraction->m.size == 0 || contraction->n.size == 0;
    bool is_read = has_terms && contraction->k.size > 0;
    for (size_t i = contraction->outer_count; i-- > 0;) {
        axis *outer = &contraction->outer[i];
        is_empty |= outer->size == 0;
        if (!is_read)
            outer->strides[OPERAND_A] = outer->strides[OPERAND_B] = 0;
        if (outer->size == 1)
            take_outer(contraction, i);
    }
    if (!is_read)
        contraction->k.size = contraction->m.strides[OPERAND_A] =
            contraction->n.strides[OPERAND_B] = 0;
    if (is_empty)
        *contraction = (struct contraction){0};
}

static bool join(axis *kept, axis other)
{
    int64_t size = kept->size * other.size;
    if (kept->size == 1 || axis_continues(*kept, other))
        *kept = other;
    else if (!axis_continues(other, *kept))
        return false;
    kept->size = size;
    return true;
}

/* Makes an outer axis that only one of A and B has into more rows or columns, unless that would
 * cost a copy. */
static bool fold(contraction *contraction, axis outer)
{
    struct contraction folded = *contraction;
    if (!(outer.strides[OPERAND_B] == 0 && join(&folded.m, outer)) &&
        !(outer.strides[OPERAND_A] == 0 && join(&folded.n, outer)))
        return false;
    for (operand i = 0; i < OPERANDS; i++)
        if (needs_copy(&folded, i) && !needs_copy(contraction, i))
            return false;
    *contraction = folded;
    return true;
}

static bool remove_an_axis(contraction *contraction)
{
    for (size_t i = 0; i < contraction->outer_count; i++) {
        bool is_gone = fold(contraction, contraction->outer[i]);
        for (size_t other = 0; other < i && !is_gone; other++)
            is_gone = join(&contraction->outer[other], contraction->outer[i]);
        if (is_gone) {
            take_outer(contraction, i);
            return true;
        }
    }
    return false;
}

/* ---- The form that GEMM and GEMV take ---- */

static bool is_better_swapped(const contraction *contraction)
{
    matrices c = matrices_of(contraction, single, OPERAND_C);
    return contraction->n.size > 1 &&
           (contraction->m.size == 1 || (!is_row_major(c) && is_row_major(transposed(c))));
}

static axis exchanged(axis given)
{
    const int64_t *strides = given.strides;
    return (axis){given.size, {strides[OPERAND_B], strides[OPERAND_A], strides[OPERAND_C]}};
}

/* The transpose of A B is the product of the transposes of B and of A. */
static void swap_operands(contraction *contraction)
{
    axis m = contraction->m;
    contraction->m = exchanged(contraction->n);
    contraction->n = exchanged(m);
    contraction->k = exchanged(contraction->k);
    for (size_t i = 0; i < contraction->outer_count; i++)
        contraction->outer[i] = exchanged(contraction->outer[i]);
}

/* The longest outer axis along which each matrix of C begins after the end of the last. */
static axis take_batch(contraction *contraction)
{
    const axis *m = &contraction->m, *outer = contraction->outer;
    int64_t least = needs_copy(contraction, OPERAND_C)
                        ? 0
                        : (m->size - 1) * m->strides[OPERAND_C] + contraction->n.size;
    const axis *longest = &single;
    for (size_t i = 0; i < contraction->outer_count; i++)
        if (outer[i].strides[OPERAND_C] >= least && outer[i].size > longest->size)
            longest = &outer[i];
    return longest == &single ? single : take_outer(contraction, (size_t)(longest - outer));
}

static matrices dense(matrices given)
{
    const int64_t *sizes = given.sizes;
    return (matrices){{sizes[BATCH], sizes[ROWS], sizes[COLUMNS]},
                      {sizes[ROWS] * sizes[COLUMNS], sizes[COLUMNS], 1}};
}

lowering lower(contraction contraction, bool has_terms)
{
    drop_unused(&contraction, has_terms);
    while (remove_an_axis(&contraction)) {
    }
    lowering result = {.swapped = is_better_swapped(&contraction)};
    if (result.swapped)
        swap_operands(&contraction);
    axis batch = take_batch(&contraction);
    for (operand i = 0; i < OPERANDS; i++) {
        result.copied[i] = needs_copy(&contraction, i);
        result.given[i] = matrices_of(&contraction, batch, i);
        result.passed[i] = result.copied[i] ? dense(result.given[i]) : result.given[i];
    }
    for (; result.loop_count < contraction.outer_count; result.loop_count++)
        result.loops[result.loop_count] = contraction.outer[result.loop_count];
    return result;
}
