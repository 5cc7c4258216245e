/* Small tensors, in every kind of layout that a caller might have. */
#pragma once

#include <ktune/ktune.h>

/* A result can have those before OVERLAPPING. */
typedef enum layout {
    DENSE,
    TRANSPOSED,
    PADDED,
    REVERSED,    /* the first axis is the contiguous one */
    INTERLEAVED, /* a row of every matrix, then the next row of every matrix */
    SPACED,      /* no axis is contiguous */
    OVERLAPPING,
    REPEATED, /* every other axis has a stride of 0 */
    LAYOUTS
} layout;

typedef struct array {
    size_t rank;
    int64_t sizes[KTUNE_MAX_RANK], strides[KTUNE_MAX_RANK];
    int64_t extent; /* from its first element to after its last */
    layout layout;
} array;

/* From sizes that spaces part. It has no strides yet. */
array array_parse(const char *sizes);
array array_laid_out(array array, layout layout);
ktune_tensor array_tensor(const array *array, ktune_buffer buffer);
int64_t array_count(const array *array);

/* Counts through the first `rank` axes of `grid`, which end where those of `array` do. */
int64_t array_position(const array *array, size_t rank, const struct array *grid, size_t grid_rank,
                       int64_t index);
int64_t array_element(const array *array, int64_t index);
