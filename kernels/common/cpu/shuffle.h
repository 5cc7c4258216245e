/* Moves between the lanes of vector.h's vectors. */
#pragma once

#include "kernels/common/cpu/vector.h"

/* Lane i of the result is lane INDEX(i, x) of a, or from LANES on of b. */
#define SHUFFLED(a, b, INDEX, x) SHUFFLE(a, b, bits, EACH_LANE(INDEX, x))

#if defined(__clang__)
#define SHUFFLE(a, b, indices, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, indices, ...) __builtin_shuffle(a, b, (indices){__VA_ARGS__})
#endif

#define TWO_LANES(F, i, x) F(i, x), F((i) + 1, x)
#define FOUR_LANES(F, i, x) TWO_LANES(F, i, x), TWO_LANES(F, (i) + 2, x)
#define EIGHT_LANES(F, i, x) FOUR_LANES(F, i, x), FOUR_LANES(F, (i) + 4, x)

#if VECTOR_BYTES * 8 / REAL_BITS == 2
#define EACH_LANE(F, x) TWO_LANES(F, 0, x)
#elif VECTOR_BYTES * 8 / REAL_BITS == 4
#define EACH_LANE(F, x) FOUR_LANES(F, 0, x)
#elif VECTOR_BYTES * 8 / REAL_BITS == 8
#define EACH_LANE(F, x) EIGHT_LANES(F, 0, x)
#else
#define EACH_LANE(F, x) EIGHT_LANES(F, 0, x), EIGHT_LANES(F, 8, x)
#endif

#define SAME_LANE(i, x) (i)
#define LANE_INDICES ((bits){EACH_LANE(SAME_LANE, 0)})

#define EVERY_OTHER(i, first) (2 * (i) + (first))
#define OTHER_LANE(i, side) ((i) ^ (side))
#define UPPER_ROW(i, side) ((i) & (side) ? LANES + (i) - (side) : (i))
#define LOWER_ROW(i, side) ((i) & (side) ? LANES + (i) : (i) + (side))

/* The first `count` lanes of one vector, and the rest of another. */
static INLINE vector splice(vector first, size_t count, vector rest)
{
    static const real lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    return (vector)CHOOSE(load(lanes) < lanes[count], (bits)first, (bits)rest);
}

/* Lanes 0, 2, 4 and so on of two vectors. */
static INLINE vector even_lanes(vector a, vector b)
{
    return SHUFFLED(a, b, EVERY_OTHER, 0);
}

/* Joins all lanes of a variable, and leaves the result in each. */
#define FOLD_LANES(value, join)   \
    do {                          \
        FOLD_ONCE(value, join, 8) \
        FOLD_ONCE(value, join, 4) \
        FOLD_ONCE(value, join, 2) \
        FOLD_ONCE(value, join, 1) \
    } while (0)
#define FOLD_ONCE(value, join, side) \
    if ((side) < LANES)              \
        (value) = join(value, SHUFFLED(value, value, OTHER_LANE, (side) % LANES));

/* Swaps the squares of that side which lie off the diagonal of each square twice as large. */
#define SWAP_SQUARES(rows, side)                                              \
    UNROLL                                                                    \
    for (size_t pair = 0; (side) < LANES && pair < LANES / 2; pair++) {       \
        vector *upper = (rows) + pair + pair / (side) * (side), old = *upper; \
        *upper = SHUFFLED(old, upper[side], UPPER_ROW, (side) % LANES);       \
        upper[side] = SHUFFLED(old, upper[side], LOWER_ROW, (side) % LANES);  \
    }

static INLINE void transpose_vectors(vector *rows)
{
    SWAP_SQUARES(rows, 8)
    SWAP_SQUARES(rows, 4)
    SWAP_SQUARES(rows, 2)
    SWAP_SQUARES(rows, 1)
}

/* As that swap, and then adds the rows of each pair, of which there are `side`. */
#define FOLD_ROWS(rows, side)                                                            \
    UNROLL                                                                               \
    for (size_t i = 0; (side) < LANES && i < (side); i++)                                \
        (rows)[i] = SHUFFLED((rows)[i], (rows)[i + (side)], UPPER_ROW, (side) % LANES) + \
                    SHUFFLED((rows)[i], (rows)[i + (side)], LOWER_ROW, (side) % LANES);

/* Lane i is the sum of the lanes of rows[i]. It overwrites the rows, of which there are LANES. */
static INLINE vector sum_each(vector *rows)
{
    FOLD_ROWS(rows, 8)
    FOLD_ROWS(rows, 4)
    FOLD_ROWS(rows, 2)
    FOLD_ROWS(rows, 1)
    return rows[0];
}
