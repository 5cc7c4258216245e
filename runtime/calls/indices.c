/* The public calls that take or give indices. */
#include <inttypes.h>

#include "generated/argmax_args.h"
#include "generated/gather_args.h"
#include "runtime/calls/single.h"

/* A tensor as [outer, n, inner]. */
typedef struct around_axis {
    size_t axis;
    int64_t outer, n, inner;
} around_axis;

static ktune_status split_at(const char *kernel, const char *name, const ktune_tensor *tensor,
                             int64_t axis, around_axis *out)
{
    TRY(tensor_check_dense(kernel, name, tensor));
    int64_t rank = (int64_t)tensor->rank;
    if (axis < -rank || axis >= rank)
        return fail(KTUNE_INVALID, "%s: %s is %s, and has no axis %" PRId64, kernel, name,
                    SHAPE(tensor), axis);
    *out = (around_axis){(size_t)(axis < 0 ? axis + rank : axis), 1, 1, 1};
    for (size_t i = 0; i < tensor->rank; i++)
        *(i < out->axis ? &out->outer : i == out->axis ? &out->n : &out->inner) *= tensor->sizes[i];
    return KTUNE_OK;
}

/* y has x's shape, with `rank` sizes in place of the axis. */
static ktune_status check_result(const char *kernel, const ktune_tensor *x, size_t axis,
                                 size_t rank, const int64_t *inserted, const ktune_tensor *y)
{
    int64_t sizes[KTUNE_MAX_RANK];
    size_t count = x->rank - 1 + rank;
    if (count > KTUNE_MAX_RANK)
        return fail(KTUNE_INVALID, "%s: y would have rank %zu; the most is %d", kernel, count,
                    KTUNE_MAX_RANK);
    for (size_t i = 0; i < count; i++)
        sizes[i] = i < axis          ? x->sizes[i]
                   : i < axis + rank ? inserted[i - axis]
                                     : x->sizes[i + 1 - rank];
    return tensor_expect(kernel, "y", y, count, sizes);
}

static ktune_status describe_gather(const ktune_gather_desc *theirs, const ktune_tensor *table,
                                    const ktune_tensor *indices, const ktune_tensor *y,
                                    single_call *out_call)
{
    ktune_gather_desc desc;
    around_axis parts;
    REQUIRE_DESC(theirs);
    TRY(READ_DESC(ktune_gather_desc, alignment, theirs, &desc));
    TRY(split_at("gather", "the table", table, desc.axis, &parts));
    TRY(tensor_check_dense("gather", "indices", indices));
    TRY(tensor_check_dense("gather", "y", y));
    TRY(check_result("gather", table, parts.axis, indices->rank, indices->sizes, y));
    const int64_t sizes[] = {[GATHER_SIZE_N] = parts.inner,
                             [GATHER_SIZE_OUTER] = spell_size(tensor_count(indices)),
                             [GATHER_SIZE_ROWS] = spell_size(parts.n),
                             [GATHER_SIZE_BATCH] = spell_size(parts.outer)};
    SINGLE_INIT(out_call, "gather", desc, sizes, table, indices, y);
    return KTUNE_OK;
}

static ktune_status describe_argmax(const ktune_argmax_desc *theirs, const ktune_tensor *x,
                                    const ktune_tensor *y, single_call *out_call)
{
    ktune_argmax_desc desc;
    around_axis parts;
    REQUIRE_DESC(theirs);
    TRY(READ_DESC(ktune_argmax_desc, alignment, theirs, &desc));
    TRY(split_at("argmax", "x", x, desc.axis, &parts));
    TRY(tensor_check_dense("argmax", "y", y));
    TRY(check_result("argmax", x, parts.axis, y->rank == x->rank, &(int64_t){1}, y));
    if (parts.n == 0)
        return fail(KTUNE_INVALID, "argmax: x is %s, and has no element along that axis", SHAPE(x));
    const int64_t sizes[] = {[ARGMAX_SIZE_N] = parts.n,
                             [ARGMAX_SIZE_OUTER] = spell_size(parts.outer),
                             [ARGMAX_SIZE_INNER] = spell_size(parts.inner),
                             [ARGMAX_SIZE_LAST] = desc.last};
    SINGLE_INIT(out_call, "argmax", desc, sizes, x, y);
    return KTUNE_OK;
}

ktune_status ktune_gather(ktune_queue *queue, const ktune_gather_desc *desc,
                          const ktune_tensor *table, const ktune_tensor *indices,
                          const ktune_tensor *y)
{
    SINGLE_RUN(describe_gather, desc, table, indices, y);
}

ktune_status ktune_plan_gather(ktune_device *device, const ktune_gather_desc *desc,
                               const ktune_tensor *table, const ktune_tensor *indices,
                               const ktune_tensor *y, ktune_plan **out_plan)
{
    SINGLE_PLAN(describe_gather, desc, table, indices, y);
}

ktune_status ktune_argmax(ktune_queue *queue, const ktune_argmax_desc *desc, const ktune_tensor *x,
                          const ktune_tensor *y)
{
    SINGLE_RUN(describe_argmax, desc, x, y);
}

ktune_status ktune_plan_argmax(ktune_device *device, const ktune_argmax_desc *desc,
                               const ktune_tensor *x, const ktune_tensor *y, ktune_plan **out_plan)
{
    SINGLE_PLAN(describe_argmax, desc, x, y);
}
