#include "tuner/measure/arrays.h"

#include <stdlib.h>

array array_parse(const char *sizes)
{
    array array = {0};
    for (char *end; *sizes; sizes = end + (*end != '\0'))
        array.sizes[array.rank++] = strtol(sizes, &end, 10);
    return array;
}

/* The axis that is `place` steps from being the innermost in memory. */
static size_t axis_at(const array *array, size_t place)
{
    size_t last = array->rank - 1;
    if (array->layout == REVERSED)
        return place;
    if (array->layout == TRANSPOSED && last > 0 && place < 2)
        return last - !place;
    if (array->layout == INTERLEAVED && last > 1 && place > 0)
        return place == last ? last - 1 : last - 1 - place;
    return last - place;
}

int64_t array_count(const array *array)
{
    int64_t count = 1;
    for (size_t i = 0; i < array->rank; i++)
        count *= array->sizes[i];
    return count;
}

array array_laid_out(array array, layout layout)
{
    array.layout = layout;
    array.extent = array_count(&array) > 0;
    int64_t step = layout == SPACED ? 3 : 1;
    for (size_t place = 0; place < array.rank; place++) {
        size_t i = axis_at(&array, place);
        array.strides[i] = layout == OVERLAPPING ? 1 : layout == REPEATED && i % 2 == 0 ? 0 : step;
        array.extent += array.extent ? (array.sizes[i] - 1) * array.strides[i] : 0;
        step = step * array.sizes[i] + (layout == PADDED);
    }
    return array;
}

ktune_tensor array_tensor(const array *array, ktune_buffer buffer)
{
    return (ktune_tensor){buffer, array->rank, array->sizes,
                          array->layout == DENSE ? NULL : array->strides};
}

int64_t array_position(const array *array, size_t rank, const struct array *grid, size_t grid_rank,
                       int64_t index)
{
    int64_t at = 0;
    for (; rank-- > 0; index /= grid->sizes[grid_rank])
        at += index % grid->sizes[--grid_rank] % array->sizes[rank] * array->strides[rank];
    return at;
}

int64_t array_element(const array *array, int64_t index)
{
    return array_position(array, array->rank, array, array->rank, index);
}
