#include "runtime/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/pairs.h"

/* Takes the mark and a number, if they come next. */
static void take_number(const char **text, const char *mark, int64_t *out_number)
{
    char *end;
    size_t length = strlen(mark);
    if (strncmp(*text, mark, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return;
    *out_number = strtoll(*text + length, &end, 10);
    *text = end;
}

static ktune_status read_axis(const kernel *kernel, const char *text, size_t length,
                              shape_range *range)
{
    size_t name_length = strcspn(text, "=, ");
    const char *next = text + name_length;
    int64_t low = NOT_SET, high = NOT_SET, step = 1;
    take_number(&next, "=", &low);
    take_number(&next, "..", &high);
    take_number(&next, ":", &step);
    bool is_word =
        name_length < length && size_read_word(kernel, text, name_length, text + name_length + 1,
                                               length - name_length - 1, &low);
    high = high == NOT_SET ? low : high;
    if (!is_word &&
        (next != text + length || low < 0 || high < low || high == INT64_MAX || step < 1))
        return fail(KTUNE_INVALID, "'%.*s' is not NAME=LOW..HIGH:STEP, or a part of that",
                    (int)length, text);
    shape last = shape_unset();
    TRY(shape_set(kernel, &last, text, name_length, high));
    TRY(shape_set(kernel, &range->first, text, name_length, low));
    size_t index = (size_t)size_named(kernel, text, name_length),
           count = (size_t)((high - low) / step) + 1;
    if (count > MOST_SHAPES_IN_RANGE / range->count)
        return fail(KTUNE_INVALID, "the range has over %d shapes; narrow it, or give steps",
                    MOST_SHAPES_IN_RANGE);
    range->axes[index].step = step;
    range->axes[index].count = count;
    range->count *= count;
    return KTUNE_OK;
}

ktune_status range_parse(const kernel *kernel, const char *text, shape_range *out_range)
{
    *out_range = (shape_range){.first = shape_unset(), .count = 1};
    for (size_t length; *(text += strspn(text, ", ")); text += length)
        TRY(read_axis(kernel, text, length = strcspn(text, ", "), out_range));
    for (size_t i = 0; i < kernel->size_count; i++)
        if (out_range->first.sizes[i] == NOT_SET && !kernel->sizes[i].fallback)
            return fail(KTUNE_INVALID, "a range of %s needs '%s'", kernel->name,
                        kernel->sizes[i].name);
    return KTUNE_OK;
}

shape range_shape(const shape_range *range, size_t index)
{
    shape shape = range->first;
    for (size_t i = 0; i < MAX_SIZES; i++) {
        if (range->axes[i].count < 2)
            continue;
        shape.sizes[i] += (int64_t)(index % range->axes[i].count) * range->axes[i].step;
        index /= range->axes[i].count;
    }
    return shape;
}
