/* The loop of a map, for a .simd.c file.
 *
 * Gives: a map_function called `map`.
 * Needs:
 *   INPUTS                        how many there are
 *   INPUT_TYPE(input, type)       the type of each, given the result's
 *   PATTERNS(X)                   X(bits) for each set of inputs that may repeat an element along
 *                                 their rows at full speed. Those of a set have the same rows.
 *   combine(operation, values)    the result, from a vector of each
 *
 * Stores are whole aligned vectors however short the inputs' rows are, since a line that is only
 * partly streamed costs more than one that is read and written. */
#pragma once

#include "kernels/common/cpu/map.h"
#include "kernels/common/cpu/shuffle.h"

/* Up to a vector of elements, with any step, and from any number of rows. */
static INLINE vector collect(ktune_dtype type, cursor *from, size_t count)
{
    vector value = {0};
    if (from->step == size_of(type) && from->left >= LANES) {
        value = load_as(type, cursor_element(from));
        cursor_advance(from, count);
        return value;
    }
    for (size_t filled = 0, taken; filled < count; filled += taken) {
        vector next = broadcast(load_one_as(type, cursor_element(from)));
        value = splice(value, filled, next);
        taken = from->step == 0 ? min_u64(from->left, count - filled) : 1;
        cursor_advance(from, taken);
    }
    return value;
}

static INLINE void put(ktune_dtype type, bool streams, char *to, vector value)
{
    if (streams)
        stream_as(type, to, value);
    else
        store_as(type, to, value);
}

static INLINE void map_gathered(ktune_dtype type, map_options options, cursor *inputs, char *to,
                                size_t count)
{
    vector values[INPUTS];
    UNROLL
    for (size_t i = 0; i < INPUTS; i++)
        values[i] = collect(INPUT_TYPE(i, type), &inputs[i], count);
    vector result = combine(options.operation, values);
    if (count == LANES)
        put(type, options.streams, to, result);
    else
        store_some_as(type, to, result, count);
}

/* How many of `most` elements fit a pattern, in whole vectors: an input in it has rows that repeat
 * an element and fill a vector, and any other is contiguous. */
static INLINE size_t count_fitting(ktune_dtype type, unsigned pattern, const cursor *inputs,
                                   size_t most)
{
    UNROLL
    for (size_t i = 0; i < INPUTS; i++) {
        const cursor *input = &inputs[i];
        if (pattern >> i & 1)
            most = input->step == 0 && input->columns >= LANES ? min_u64(most, cursor_reach(input))
                                                               : 0;
        else
            most = input->step == size_of(INPUT_TYPE(i, type)) ? min_u64(most, input->left) : 0;
    }
    return most - most % LANES;
}

/* `values` has those of the inputs in the pattern. */
static INLINE void map_vector(ktune_dtype type, unsigned pattern, map_options options,
                              const char *const *from, vector *values, char *to, size_t index)
{
    UNROLL
    for (size_t i = 0; i < INPUTS; i++) {
        if (!(pattern >> i & 1)) {
            const char *element = from[i] + index * size_of(INPUT_TYPE(i, type));
            __builtin_prefetch(element + options.ahead, 0, INTO_L2);
            values[i] = load_as(INPUT_TYPE(i, type), element);
        }
    }
    put(type, options.streams, to + index * size_of(type), combine(options.operation, values));
}

/* Maps as many of `most` elements as fit the pattern, and returns how many. */
static INLINE size_t map_fitting(ktune_dtype type, unsigned pattern, map_options options,
                                 cursor *inputs, char *to, size_t most)
{
    size_t count = count_fitting(type, pattern, inputs, most);
    if (count == 0)
        return 0;
    const cursor rows = inputs[pattern ? __builtin_ctz(pattern) : 0];
    const char *from[INPUTS];
    vector values[INPUTS], spliced[INPUTS];
    UNROLL
    for (size_t i = 0; i < INPUTS; i++) {
        from[i] = cursor_element(&inputs[i]);
        values[i] = broadcast(load_one_as(INPUT_TYPE(i, type), from[i]));
        cursor_advance(&inputs[i], count);
    }
    for (size_t done = 0, row_end = rows.left, next_row = rows.row_step;;
         done += LANES, row_end += rows.columns, next_row += rows.row_step) {
        for (size_t end = min_u64(row_end, count); done + LANES <= end; done += LANES)
            map_vector(type, pattern, options, from, values, to, done);
        if (done == count || !pattern)
            return count;
        UNROLL
        for (size_t i = 0; i < INPUTS; i++) {
            if (pattern >> i & 1) {
                vector next = broadcast(load_one_as(INPUT_TYPE(i, type), from[i] + next_row));
                spliced[i] = splice(values[i], row_end - done, next);
                values[i] = next;
            }
        }
        map_vector(type, pattern, options, from, spliced, to, done);
    }
}

#define TRY_PATTERN(pattern)              \
    if (taken == 0 && past_boundary == 0) \
        taken = map_fitting(type, pattern, options, inputs, to, count);

static INLINE void map_as(ktune_dtype type, map_options options, cursor *inputs, char *to,
                          size_t count)
{
    while (count > 0) {
        size_t past_boundary = (uintptr_t)to / size_of(type) % LANES, taken = 0;
        TRY_PATTERN(0)
        PATTERNS(TRY_PATTERN)
        if (taken == 0) {
            taken = min_u64(count, LANES - past_boundary);
            map_gathered(type, options, inputs, to, taken);
        }
        count -= taken;
        to += taken * size_of(type);
    }
}

static TARGET void map(const map_options *options, cursor *inputs, void *to, size_t count)
{
    FOR_TYPE(options->type, map_as, *options, inputs, to, count);
    if (options->streams)
        end_streams();
}
