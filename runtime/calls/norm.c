/* The public calls for norms. */
#include "generated/norm_args.h"
#include "runtime/calls/single.h"

static ktune_status check_part(const char *kernel, const char *name, const ktune_tensor *tensor,
                               size_t rank, const int64_t *sizes)
{
    if (!tensor)
        return KTUNE_OK;
    TRY(tensor_check_dense(kernel, name, tensor));
    return tensor_expect(kernel, name, tensor, rank, sizes);
}

static ktune_status describe(const char *kernel, const ktune_norm_desc *theirs,
                             const ktune_tensor *x, const ktune_tensor *y, single_call *out_call)
{
    ktune_norm_desc desc;
    REQUIRE_DESC(theirs);
    TRY(READ_DESC(ktune_norm_desc, alignment, theirs, &desc));
    TRY(tensor_check_dense(kernel, "x", x));
    TRY(tensor_check_dense(kernel, "y", y));
    if (!(desc.epsilon >= 0))
        return fail(KTUNE_INVALID, "%s: epsilon is %g; it must be 0 or more", kernel, desc.epsilon);
    int64_t n = size_at(x, 0);
    TRY(tensor_expect(kernel, "y", y, x->rank, x->sizes));
    TRY(check_part(kernel, "the residual", desc.residual, x->rank, x->sizes));
    TRY(check_part(kernel, "the total", desc.total, x->rank, x->sizes));
    TRY(check_part(kernel, "the scale", desc.scale, 1, &n));
    TRY(check_part(kernel, "the bias", desc.bias, 1, &n));
    const int64_t sizes[] = {[NORM_SIZE_N] = n,
                             [NORM_SIZE_OUTER] = spell_size(n ? tensor_count(x) / n : 0),
                             [NORM_SIZE_UNSCALED] = !desc.scale,
                             [NORM_SIZE_BIAS] = desc.bias != NULL,
                             [NORM_SIZE_TOTAL] = desc.total != NULL,
                             [NORM_SIZE_RESIDUAL] = desc.residual != NULL};
    SINGLE_INIT(out_call, kernel, desc, sizes, x, y, desc.scale, desc.bias, desc.total,
                desc.residual);
    single_set_scalar(out_call, NORM_EPSILON, desc.epsilon);
    return KTUNE_OK;
}

ktune_status ktune_rms_norm(ktune_queue *queue, const ktune_norm_desc *desc, const ktune_tensor *x,
                            const ktune_tensor *y)
{
    SINGLE_RUN(describe, "rms_norm", desc, x, y);
}

ktune_status ktune_plan_rms_norm(ktune_device *device, const ktune_norm_desc *desc,
                                 const ktune_tensor *x, const ktune_tensor *y,
                                 ktune_plan **out_plan)
{
    SINGLE_PLAN(describe, "rms_norm", desc, x, y);
}

ktune_status ktune_layer_norm(ktune_queue *queue, const ktune_norm_desc *desc,
                              const ktune_tensor *x, const ktune_tensor *y)
{
    SINGLE_RUN(describe, "layer_norm", desc, x, y);
}

ktune_status ktune_plan_layer_norm(ktune_device *device, const ktune_norm_desc *desc,
                                   const ktune_tensor *x, const ktune_tensor *y,
                                   ktune_plan **out_plan)
{
    SINGLE_PLAN(describe, "layer_norm", desc, x, y);
}
