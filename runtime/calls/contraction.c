#include "runtime/calls/contraction.h"

#include "backends/support/numbers.h"
#include "runtime/calls/tensor.h"
#include "runtime/objects.h"

static ktune_status mismatch(const ktune_tensor *a, const ktune_tensor *b, const char *rule)
{
    return fail(KTUNE_INVALID, "matmul: a is %s and b is %s; %s", SHAPE(a), SHAPE(b), rule);
}

/* Where b has k. */
static size_t depth_place(const ktune_tensor *b)
{
    return b->rank > 1;
}

ktune_status ktune_matmul_shape(const ktune_tensor *a, const ktune_tensor *b, size_t *out_rank,
                                int64_t out_sizes[KTUNE_MAX_RANK])
{
    REQUIRE(a);
    REQUIRE(b);
    REQUIRE(out_rank);
    REQUIRE(out_sizes);
    TRY(tensor_check_sizes("matmul", "a", a));
    TRY(tensor_check_sizes("matmul", "b", b));
    if (a->rank == 0 || b->rank == 0)
        return mismatch(a, b, "each must have an axis");
    if (size_at(a, 0) != size_at(b, depth_place(b)))
        return mismatch(a, b, "a's rows must be as long as b's columns");
    size_t rank = 0;
    for (size_t place = max_u64(a->rank, b->rank); place-- > 2;) {
        int64_t in_a = size_at(a, place), in_b = size_at(b, place);
        if (in_a != in_b && in_a != 1 && in_b != 1)
            return mismatch(a, b, "each pair of sizes before the last two must agree or hold a 1");
        out_sizes[rank++] = in_a == 1 ? in_b : in_a;
    }
    if (a->rank > 1)
        out_sizes[rank++] = size_at(a, 1);
    if (b->rank > 1)
        out_sizes[rank++] = size_at(b, 0);
    *out_rank = rank;
    return KTUNE_OK;
}

static ktune_status check_tensors(const ktune_tensor *a, const ktune_tensor *b,
                                  const ktune_tensor *c)
{
    int64_t sizes[KTUNE_MAX_RANK];
    ktune_tensor product = {.sizes = sizes};
    TRY(ktune_matmul_shape(a, b, &product.rank, sizes));
    TRY(tensor_check_sizes("matmul", "c", c));
    if (!tensors_match(c, &product))
        return fail(KTUNE_INVALID, "matmul: c is %s, but the product of %s and %s is %s", SHAPE(c),
                    SHAPE(a), SHAPE(b), SHAPE(&product));
    TRY(tensor_check_strides("matmul", "a", a, false));
    TRY(tensor_check_strides("matmul", "b", b, false));
    return tensor_check_strides("matmul", "c", c, true);
}

ktune_status contraction_read(const ktune_tensor *const tensors[OPERANDS],
                              contraction *out_contraction)
{
    const ktune_tensor *a = tensors[OPERAND_A], *b = tensors[OPERAND_B], *c = tensors[OPERAND_C];
    TRY(check_tensors(a, b, c));
    contraction found = {
        .m = {.size = 1},
        .n = {.size = 1},
        .k = {size_at(a, 0), {stride_at(a, 0), stride_at(b, depth_place(b)), 0}},
    };
    size_t in_c = 0;
    if (b->rank > 1)
        found.n = (axis){size_at(b, 0), {0, stride_at(b, 0), stride_at(c, in_c++)}};
    if (a->rank > 1)
        found.m = (axis){size_at(a, 1), {stride_at(a, 1), 0, stride_at(c, in_c++)}};
    for (size_t place = 2; in_c < c->rank; place++, in_c++)
        found.outer[found.outer_count++] = (axis){
            size_at(c, in_c), {stride_at(a, place), stride_at(b, place), stride_at(c, in_c)}};
    *out_contraction = found;
    return KTUNE_OK;
}
