#include "runtime/contraction.h"

#include <inttypes.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "backends/support/text.h"
#include "runtime/objects.h"

/* More than any device holds, and few enough that no count of elements or bytes overflows. */
#define MAX_ELEMENTS 0x1p52

typedef struct list_text {
    char text[KTUNE_MAX_RANK * sizeof "-9223372036854775808, " + sizeof "[]"];
} list_text;

static list_text format_list(const int64_t *numbers, size_t count)
{
    list_text list = {"["};
    for (size_t i = 0; i < count; i++)
        text_append(list.text, sizeof list.text, "%s%" PRId64, i ? ", " : "", numbers[i]);
    text_append(list.text, sizeof list.text, "]");
    return list;
}

#define SHAPE(tensor) format_list((tensor)->sizes, (tensor)->rank).text

/* Axes are counted from the last, which is 0. Those that a tensor lacks have a size of 1. */
static int64_t size_at(const ktune_tensor *tensor, size_t place)
{
    return place < tensor->rank ? tensor->sizes[tensor->rank - 1 - place] : 1;
}

static int64_t stride_at(const ktune_tensor *tensor, size_t place)
{
    if (size_at(tensor, place) <= 1)
        return 0;
    if (tensor->strides)
        return tensor->strides[tensor->rank - 1 - place];
    int64_t dense = 1;
    for (size_t inner = 0; inner < place; inner++)
        dense *= size_at(tensor, inner);
    return dense;
}

static ktune_status check_sizes(const char *name, const ktune_tensor *tensor)
{
    if (tensor->rank > KTUNE_MAX_RANK)
        return fail(KTUNE_INVALID, "matmul: %s has rank %zu; the most is %d", name, tensor->rank,
                    KTUNE_MAX_RANK);
    if (tensor->rank > 0 && !tensor->sizes)
        return fail(KTUNE_INVALID, "matmul: %s has rank %zu, but its sizes are NULL", name,
                    tensor->rank);
    double count = 1;
    for (size_t i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] < 0)
            return fail(KTUNE_INVALID, "matmul: %s is %s; a size must be 0 or more", name,
                        SHAPE(tensor));
        count *= (double)max_u64((uint64_t)tensor->sizes[i], 1);
    }
    if (count > MAX_ELEMENTS)
        return fail(KTUNE_OVER_LIMIT, "matmul: %s is %s, more than any device holds", name,
                    SHAPE(tensor));
    return KTUNE_OK;
}

static bool is_empty(const ktune_tensor *tensor)
{
    bool empty = false;
    for (size_t i = 0; i < tensor->rank; i++)
        empty |= tensor->sizes[i] == 0;
    return empty;
}

static ktune_status check_strides(const char *name, const ktune_tensor *tensor, bool is_output)
{
    const char *fault = NULL;
    double reach = 0;
    for (size_t i = 0; tensor->strides && i < tensor->rank; i++) {
        reach += (double)tensor->strides[i] * (double)(tensor->sizes[i] - (tensor->sizes[i] > 0));
        if (tensor->strides[i] < 0)
            fault = "a stride must be 0 or more";
        else if (is_output && tensor->strides[i] == 0 && tensor->sizes[i] > 1 && !is_empty(tensor))
            fault = "a result's elements must lie apart";
    }
    if (!fault && reach <= MAX_ELEMENTS)
        return KTUNE_OK;
    return fail(fault ? KTUNE_INVALID : KTUNE_OVER_LIMIT, "matmul: %s is %s with strides %s; %s",
                name, SHAPE(tensor), format_list(tensor->strides, tensor->rank).text,
                fault ? fault : "that is more than any device holds");
}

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
    TRY(check_sizes("a", a));
    TRY(check_sizes("b", b));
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
    TRY(check_sizes("c", c));
    if (c->rank != product.rank ||
        (c->rank > 0 && memcmp(c->sizes, sizes, c->rank * sizeof *sizes) != 0))
        return fail(KTUNE_INVALID, "matmul: c is %s, but the product of %s and %s is %s", SHAPE(c),
                    SHAPE(a), SHAPE(b), SHAPE(&product));
    TRY(check_strides("a", a, false));
    TRY(check_strides("b", b, false));
    return check_strides("c", c, true);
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
