#include "runtime/calls/tensor.h"

#include <inttypes.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "backends/support/status.h"
#include "backends/support/text.h"

/* More than any device holds, and few enough that no count of elements or bytes overflows. */
#define MAX_ELEMENTS 0x1p52

list_text format_list(const int64_t *numbers, size_t count)
{
    list_text list = {"["};
    for (size_t i = 0; i < count; i++)
        text_append(list.text, sizeof list.text, "%s%" PRId64, i ? ", " : "", numbers[i]);
    text_append(list.text, sizeof list.text, "]");
    return list;
}

int64_t size_at(const ktune_tensor *tensor, size_t place)
{
    return place < tensor->rank ? tensor->sizes[tensor->rank - 1 - place] : 1;
}

int64_t stride_at(const ktune_tensor *tensor, size_t place)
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

ktune_status tensor_check_sizes(const char *operation, const char *name, const ktune_tensor *tensor)
{
    if (tensor->rank > KTUNE_MAX_RANK)
        return fail(KTUNE_INVALID, "%s: %s has rank %zu; the most is %d", operation, name,
                    tensor->rank, KTUNE_MAX_RANK);
    if (tensor->rank > 0 && !tensor->sizes)
        return fail(KTUNE_INVALID, "%s: %s has rank %zu, but its sizes are NULL", operation, name,
                    tensor->rank);
    double count = 1;
    for (size_t i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] < 0)
            return fail(KTUNE_INVALID, "%s: %s is %s; a size must be 0 or more", operation, name,
                        SHAPE(tensor));
        count *= (double)max_u64((uint64_t)tensor->sizes[i], 1);
    }
    if (count > MAX_ELEMENTS)
        return fail(KTUNE_OVER_LIMIT, "%s: %s is %s, more than any device holds", operation, name,
                    SHAPE(tensor));
    return KTUNE_OK;
}

int64_t tensor_count(const ktune_tensor *tensor)
{
    int64_t count = 1;
    for (size_t i = 0; i < tensor->rank; i++)
        count *= tensor->sizes[i];
    return count;
}

bool tensors_match(const ktune_tensor *a, const ktune_tensor *b)
{
    return a->rank == b->rank &&
           (a->rank == 0 || memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0);
}

ktune_status tensor_check_strides(const char *operation, const char *name,
                                  const ktune_tensor *tensor, bool is_output)
{
    if (!tensor->strides)
        return KTUNE_OK;
    const char *fault = NULL;
    double reach = 0;
    for (size_t i = 0; i < tensor->rank; i++) {
        reach += (double)tensor->strides[i] * (double)(tensor->sizes[i] - (tensor->sizes[i] > 0));
        if (tensor->strides[i] < 0)
            fault = "a stride must be 0 or more";
        else if (is_output && tensor->strides[i] == 0 && tensor->sizes[i] > 1 &&
                 tensor_count(tensor) > 0)
            fault = "a result's elements must lie apart";
    }
    if (!fault && reach <= MAX_ELEMENTS)
        return KTUNE_OK;
    return fail(fault ? KTUNE_INVALID : KTUNE_OVER_LIMIT, "%s: %s is %s with strides %s; %s",
                operation, name, SHAPE(tensor), format_list(tensor->strides, tensor->rank).text,
                fault ? fault : "that is more than any device holds");
}

ktune_status tensor_check(const char *operation, const char *name, const ktune_tensor *tensor,
                          bool is_output)
{
    if (!tensor)
        return fail(KTUNE_INVALID, "%s: '%s' is NULL", operation, name);
    TRY(tensor_check_sizes(operation, name, tensor));
    return tensor_check_strides(operation, name, tensor, is_output);
}

ktune_status tensor_check_dense(const char *operation, const char *name, const ktune_tensor *tensor)
{
    TRY(tensor_check(operation, name, tensor, false));
    const ktune_tensor dense = {.rank = tensor->rank, .sizes = tensor->sizes};
    for (size_t place = 0; tensor->strides && place < tensor->rank; place++)
        if (stride_at(tensor, place) != stride_at(&dense, place) && tensor_count(tensor) > 0)
            return fail(KTUNE_UNSUPPORTED,
                        "%s: %s is %s with strides %s; it must be row-major, with no gaps",
                        operation, name, SHAPE(tensor),
                        format_list(tensor->strides, tensor->rank).text);
    return KTUNE_OK;
}

ktune_status tensor_expect(const char *operation, const char *name, const ktune_tensor *tensor,
                           size_t rank, const int64_t *sizes)
{
    const ktune_tensor wanted = {.rank = rank, .sizes = sizes};
    return tensors_match(tensor, &wanted) ? KTUNE_OK
                                          : fail(KTUNE_INVALID, "%s: %s is %s; it must be %s",
                                                 operation, name, SHAPE(tensor), SHAPE(&wanted));
}
