/* A map_function called `map`, for a .simd.c file that has defined:
 *
 *   INPUTS                        how many there are
 *   INPUT_TYPE(input, type)       the type of each, given the result's
 *   combine(operation, values)    the result, from a vector of each
 *
 * Stores are whole aligned vectors however short the inputs' rows are, since a line that is only
 * partly streamed costs more than one that is read and written. */
#pragma once

#include "kernels/cpu/vector.h"
#include "kernels/elementwise/cpu/map.h"

static INLINE vector lane_numbers(void)
{
    static const real numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers);
}

/* Up to a vector of elements, with any step, and from any number of rows. */
static INLINE vector gather(ktune_dtype type, cursor *from, size_t count)
{
    vector value = {0};
    if (from->step == size_of(type) && from->left >= LANES) {
        value = load_as(type, cursor_element(from));
        cursor_advance(from, count);
        return value;
    }
    for (size_t filled = 0, taken; filled < count; filled += taken) {
        vector next = broadcast(load_one_as(type, cursor_element(from)));
        value = (vector)CHOOSE(lane_numbers() < (real)(int)filled, (bits)value, (bits)next);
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
        values[i] = gather(INPUT_TYPE(i, type), &inputs[i], count);
    vector result = combine(options.operation, values);
    if (count == LANES)
        put(type, options.streams, to, result);
    else
        store_some_as(type, to, result, count);
}

/* How many of `most` elements, in whole vectors, every input has side by side or repeats. */
static INLINE size_t count_plain(ktune_dtype type, const cursor *inputs, size_t most)
{
    UNROLL
    for (size_t i = 0; i < INPUTS; i++)
        most = inputs[i].step > size_of(INPUT_TYPE(i, type)) ? 0 : min_u64(most, inputs[i].left);
    return most - most % LANES;
}

static INLINE void map_plain(ktune_dtype type, map_options options, cursor *inputs, char *to,
                             size_t count)
{
    const char *rows[INPUTS]; /* NULL where an element is repeated */
    vector values[INPUTS];
    UNROLL
    for (size_t i = 0; i < INPUTS; i++) {
        rows[i] = inputs[i].step ? cursor_element(&inputs[i]) : NULL;
        values[i] = broadcast(load_one_as(INPUT_TYPE(i, type), cursor_element(&inputs[i])));
        cursor_advance(&inputs[i], count);
    }
    for (size_t done = 0; done < count; done += LANES) {
        UNROLL
        for (size_t i = 0; i < INPUTS; i++) {
            if (rows[i]) {
                const char *from = rows[i] + done * size_of(INPUT_TYPE(i, type));
                __builtin_prefetch(from + options.ahead, 0, INTO_L2);
                values[i] = load_as(INPUT_TYPE(i, type), from);
            }
        }
        put(type, options.streams, to + done * size_of(type), combine(options.operation, values));
    }
}

static INLINE void map_as(ktune_dtype type, map_options options, cursor *inputs, char *to,
                          size_t count)
{
    for (size_t taken; count > 0; count -= taken, to += taken * size_of(type)) {
        size_t past_boundary = (uintptr_t)to / size_of(type) % LANES;
        taken = past_boundary ? 0 : count_plain(type, inputs, count);
        if (taken > 0) {
            map_plain(type, options, inputs, to, taken);
        } else {
            taken = min_u64(count, LANES - past_boundary);
            map_gathered(type, options, inputs, to, taken);
        }
    }
}

static TARGET void map(const map_options *options, cursor *inputs, void *to, size_t count)
{
    cursor own[INPUTS]; /* which no store can change */
    memcpy(own, inputs, sizeof own);
    if (REAL_BITS == 32 && options->type == KTUNE_F16)
        map_as(KTUNE_F16, *options, own, to, count);
    else
        map_as(REAL, *options, own, to, count);
    memcpy(inputs, own, sizeof own);
    if (options->streams)
        end_streams();
}
