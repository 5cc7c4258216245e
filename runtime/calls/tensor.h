/* What the calls that take a ktune_tensor share. */
#pragma once

#include "ktune/ktune.h"

typedef struct list_text {
    char text[KTUNE_MAX_RANK * sizeof "-9223372036854775808, " + sizeof "[]"];
} list_text;

/* As "[2, 3]", of at most KTUNE_MAX_RANK numbers. */
list_text format_list(const int64_t *numbers, size_t count);

#define SHAPE(tensor) format_list((tensor)->sizes, (tensor)->rank).text

/* Messages begin with the operation and the tensor's name. Nothing else here takes a tensor whose
 * sizes have not passed. */
ktune_status tensor_check_sizes(const char *operation, const char *name,
                                const ktune_tensor *tensor);
ktune_status tensor_check_strides(const char *operation, const char *name,
                                  const ktune_tensor *tensor, bool is_output);

/* Both of those checks, and that it is not NULL. The second also wants it row-major with no gaps.
 */
ktune_status tensor_check(const char *operation, const char *name, const ktune_tensor *tensor,
                          bool is_output);
ktune_status tensor_check_dense(const char *operation, const char *name,
                                const ktune_tensor *tensor);
ktune_status tensor_expect(const char *operation, const char *name, const ktune_tensor *tensor,
                           size_t rank, const int64_t *sizes);

/* Places count axes from the last, which is 0. Those that a tensor lacks have a size of 1, and any
 * with a size of 1 or less has a stride of 0. */
int64_t size_at(const ktune_tensor *tensor, size_t place);
int64_t stride_at(const ktune_tensor *tensor, size_t place);

int64_t tensor_count(const ktune_tensor *tensor);
bool tensors_match(const ktune_tensor *a, const ktune_tensor *b); /* in their shapes */

/* In a request, a size of 0 would mean its default. */
static inline int64_t spell_size(int64_t size)
{
    return size == 0 ? KTUNE_BROADCAST : size;
}
