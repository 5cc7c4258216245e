/* The public calls for casts. */
#include <stdlib.h>

#include "runtime/calls/chain.h"
#include "runtime/calls/tensor.h"

static int by_falling_stride(const void *left, const void *right)
{
    int64_t a = ((const paired_axis *)left)->to, b = ((const paired_axis *)right)->to;
    return (a < b) - (a > b);
}

static ktune_status describe(const ktune_device *device, const ktune_cast_desc *theirs,
                             const ktune_tensor *x, const ktune_tensor *y, chain *out_chain)
{
    ktune_cast_desc desc;
    TRY(READ_DESC(ktune_cast_desc, alignment, theirs, &desc));
    if (!desc.from || !desc.to)
        return fail(KTUNE_INVALID, "cast: the descriptor must name both types");
    TRY(ktune_supports(device, "cast", desc.from));
    TRY(ktune_supports(device, "cast", desc.to));
    TRY(tensor_check("cast", "x", x, false));
    TRY(tensor_check("cast", "y", y, true));
    TRY(tensor_expect("cast", "y", y, x->rank, x->sizes));

    paired_axis axes[KTUNE_MAX_RANK] = {{0, 1, 1}};
    bool is_empty = tensor_count(x) == 0;
    size_t count = is_empty;
    for (size_t place = 0; place < x->rank && !is_empty; place++)
        if (size_at(x, place) > 1)
            axes[count++] =
                (paired_axis){size_at(x, place), stride_at(x, place), stride_at(y, place)};
    qsort(axes, count, sizeof *axes, by_falling_stride);
    *out_chain = (chain){.dtype = desc.from,
                         .cast_to = desc.to,
                         .alignment = desc.alignment,
                         .reads_x = !is_empty,
                         .writes_y = !is_empty};
    chain_add_copy(out_chain, axes, count);
    return KTUNE_OK;
}

ktune_status ktune_cast(ktune_queue *queue, const ktune_cast_desc *desc, const ktune_tensor *x,
                        const ktune_tensor *y)
{
    chain chain;
    REQUIRE(queue);
    REQUIRE(desc);
    TRY(describe(queue->device, desc, x, y, &chain));
    return chain_run(&chain, queue, x->buffer, y->buffer);
}

ktune_status ktune_plan_cast(ktune_device *device, const ktune_cast_desc *desc,
                             const ktune_tensor *x, const ktune_tensor *y, ktune_plan **out_plan)
{
    chain chain;
    TRY(begin_plan(device, desc, out_plan));
    TRY(describe(device, desc, x, y, &chain));
    return chain_plan(&chain, device, out_plan);
}
