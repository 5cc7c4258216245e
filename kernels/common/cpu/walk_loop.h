/* The loops of a walk, for a .simd.c file.
 *
 * Needs: INPUTS, how many there are; and combine(operation, values), the result from a vector of
 *        each.
 * Gives: a walk_function called `walk_tile`, for floats that the real holds. */
#pragma once

#include "kernels/common/cpu/vector.h"
#include "kernels/common/cpu/walk.h"

/* An input's part of a tile, in reals that follow each other in a row, or that repeat one. */
typedef struct tile_input {
    const real *first;
    size_t row_step;
    bool repeats;
} tile_input;

static INLINE tile_input find_input(const walk *walk, size_t input, matrix part, real *room)
{
    part.row_step = walk->axes[1].steps[input];
    part.column_step = walk->axes[0].steps[input];
    if (part.type == REAL && part.column_step <= 1)
        return (tile_input){(const real *)part.data, part.row_step, part.column_step == 0};
    part.rows = part.row_step ? part.rows : 1;
    part.columns = part.column_step ? part.columns : 1;
    copy_reals(walk->kernels, room, part.columns, part);
    return (tile_input){room, part.row_step ? part.columns : 0, part.column_step == 0};
}

static INLINE void walk_lanes(ktune_dtype type, uint32_t operation, const tile_input *inputs,
                              char *to, size_t to_step, size_t column, size_t count)
{
    vector values[INPUTS];
    UNROLL
    for (size_t i = 0; i < INPUTS; i++)
        values[i] = inputs[i].repeats ? broadcast(*inputs[i].first)
                                      : load_some_as(REAL, inputs[i].first + column, count);
    vector result = combine(operation, values);
    size_t size = size_of(type);
    if (to_step == 1) {
        store_some_as(type, to + column * size, result, count);
        return;
    }
    char elements[sizeof result];
    store_as(type, elements, result);
    for (size_t lane = 0; lane < count; lane++)
        memcpy(to + (column + lane) * to_step * size, elements + lane * size, size);
}

static INLINE void walk_tile_as(ktune_dtype type, const walk *walk, const size_t *offsets,
                                size_t rows, size_t columns)
{
    _Alignas(LINE_BYTES) real rooms[INPUTS][WALK_TILE];
    tile_input inputs[INPUTS];
    size_t size = size_of(type);
    UNROLL
    for (size_t i = 0; i < INPUTS; i++)
        inputs[i] = find_input(walk, i,
                               (matrix){walk->data[i] + offsets[i] * size_of(walk->input_type),
                                        walk->input_type, rows, columns},
                               rooms[i]);
    char *to = walk->data[WALK_INPUTS] + offsets[WALK_INPUTS] * size;
    size_t to_step = walk->axes[0].steps[WALK_INPUTS],
           row_bytes = walk->axes[1].steps[WALK_INPUTS] * size;
    uint32_t operation = walk->operation;
    bool is_one_row = row_bytes == columns * to_step * size;
    UNROLL
    for (size_t i = 0; i < INPUTS; i++)
        is_one_row &= inputs[i].row_step == (inputs[i].repeats ? 0 : columns);
    if (is_one_row) {
        columns *= rows;
        rows = 1;
    }
    size_t whole = columns - columns % LANES;
    bool has_gaps = rows > 1 && to_step == 1 && row_bytes > columns * size;
    for (size_t row = 0; row < rows; row++, to += row_bytes) {
        /* The next tile lies below, in pieces that are too short for the hardware to follow. */
        for (size_t at = 0; has_gaps && at < columns * size; at += LINE_BYTES)
            __builtin_prefetch(to + rows * row_bytes + at, true, INTO_L2);
        for (size_t column = 0; column < whole; column += LANES)
            walk_lanes(type, operation, inputs, to, to_step, column, LANES);
        if (whole < columns)
            walk_lanes(type, operation, inputs, to, to_step, whole, columns - whole);
        UNROLL
        for (size_t i = 0; i < INPUTS; i++)
            inputs[i].first += inputs[i].row_step;
    }
}

static TARGET void walk_tile(const walk *walk, const size_t *offsets, size_t rows, size_t columns)
{
    FOR_TYPE(walk->type, walk_tile_as, walk, offsets, rows, columns);
}
