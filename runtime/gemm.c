/* The public GEMM calls. */
#include <inttypes.h>
#include <string.h>

#include "kernels/gemm/args.h"
#include "kernels/pairs.h"
#include "runtime/objects.h"

static ktune_status describe_problem(const ktune_device *device, const ktune_gemm_desc *theirs,
                                     ktune_gemm_desc *desc, problem_key *out_key)
{
    TRY(read_sized("ktune_gemm_desc", theirs,
                   offsetof(ktune_gemm_desc, alignment) + sizeof desc->alignment, desc,
                   sizeof *desc));
    bool is_half = desc->dtype == KTUNE_F16 || desc->dtype == KTUNE_BF16;
    const char *name = desc->f32_result && is_half ? "gemm_to_f32" : "gemm";
    TRY(ktune_supports(device, name, desc->dtype));
    *out_key = (problem_key){.kernel = kernel_find(built_in_kernels, name, desc->dtype),
                             .shape = shape_unset()};
    const int64_t sizes[] = {[GEMM_SIZE_M] = desc->m,
                             [GEMM_SIZE_N] = desc->n,
                             [GEMM_SIZE_K] = desc->k,
                             [GEMM_SIZE_BATCH] = desc->batch,
                             [GEMM_SIZE_TRANS_A] = desc->trans_a,
                             [GEMM_SIZE_TRANS_B] = desc->trans_b,
                             [GEMM_SIZE_LDA] = desc->lda,
                             [GEMM_SIZE_LDB] = desc->ldb,
                             [GEMM_SIZE_LDC] = desc->ldc,
                             [GEMM_SIZE_STRIDE_A] = desc->stride_a,
                             [GEMM_SIZE_STRIDE_B] = desc->stride_b,
                             [GEMM_SIZE_STRIDE_C] = desc->stride_c,
                             [GEMM_SIZE_BIAS] = desc->bias.handle != NULL,
                             [GEMM_SIZE_RELU] = desc->relu};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const size_spec *spec = &out_key->kernel->sizes[i];
        if (sizes[i] == KTUNE_BROADCAST && (i == GEMM_SIZE_STRIDE_A || i == GEMM_SIZE_STRIDE_B))
            out_key->shape.sizes[i] = 0;
        else if (sizes[i] < 0)
            return fail(KTUNE_INVALID, "gemm: %s is %" PRId64 "; it must be 0 or more", spec->name,
                        sizes[i]);
        else if (sizes[i] > 0 || !spec->fallback)
            out_key->shape.sizes[i] = sizes[i];
    }
    /* A product of no terms reads neither operand, so a NaN in one of them can't spread. */
    if (desc->alpha == 0)
        out_key->shape.sizes[GEMM_SIZE_K] = 0;
    return KTUNE_OK;
}

static void set_factors(const void *opaque, call *call)
{
    const ktune_gemm_desc *desc = opaque;
    launch_set_factor(&call->args[GEMM_ALPHA], desc->dtype, desc->alpha);
    launch_set_factor(&call->args[GEMM_BETA], desc->dtype, desc->beta);
}

ktune_status ktune_gemm(ktune_queue *queue, const ktune_gemm_desc *desc, ktune_buffer a,
                        ktune_buffer b, ktune_buffer c)
{
    REQUIRE(queue);
    REQUIRE(desc);
    ktune_gemm_desc own;
    problem_key key;
    TRY(describe_problem(queue->device, desc, &own, &key));
    const ktune_buffer buffers[] = {a, b, c, own.bias};
    return queue_dispatch(queue, &key, buffers, COUNT_OF(buffers), set_factors, &own);
}

ktune_status ktune_plan_gemm(ktune_device *device, const ktune_gemm_desc *desc,
                             ktune_plan **out_plan)
{
    REQUIRE(device);
    REQUIRE(desc);
    REQUIRE(out_plan);
    *out_plan = NULL;
    ktune_gemm_desc own;
    problem_key key;
    TRY(describe_problem(device, desc, &own, &key));
    if (own.alignment & (own.alignment - 1))
        return fail(KTUNE_INVALID, "gemm: alignment is %zu; it must be a power of two",
                    own.alignment);
    bool full = own.alignment == 0 || own.alignment > FULL_ALIGNMENT;
    memset(key.alignments, full ? FULL_ALIGNMENT : (int)own.alignment, sizeof key.alignments);
    TRY(plan_create(device, &key, out_plan));
    set_factors(&own, &(*out_plan)->call);
    return KTUNE_OK;
}
