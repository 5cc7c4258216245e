#include "kernels/batchnorm/cpu/loops.h"
#include "kernels/common/cpu/vector.h"

#define INPUTS INPUT_COUNT
#define INPUT_TYPE(input, type) ((input) == INPUT_X ? (type) : REAL)
#define PATTERNS(X) X(1 << INPUT_MEAN | 1 << INPUT_FACTOR | 1 << INPUT_BIAS)

static INLINE vector combine(uint32_t operation, const vector values[INPUTS])
{
    (void)operation;
    return MULTIPLY_ADD(values[INPUT_X] - values[INPUT_MEAN], values[INPUT_FACTOR],
                        values[INPUT_BIAS]);
}

#include "kernels/common/cpu/map_loop.h"

/* Welford's update, of the first `lanes` columns from `column` on. */
static INLINE void add_vector(column_moments *moments, size_t column, vector x, size_t lanes)
{
    size_t at = column * sizeof(real);
    char *counts = (char *)moments->counts + at, *means = (char *)moments->means + at;
    char *squares = (char *)moments->squares + at;
    vector mean = load(means), gap = splice(x - mean, lanes, broadcast(0));
    vector count = load(counts) + 1;
    mean += gap / count;
    store(counts, splice(count, lanes, count - 1));
    store(means, mean);
    store(squares, MULTIPLY_ADD(gap, x - mean, load(squares)));
}

static TARGET void add_row(column_moments *moments, ktune_dtype type, const void *row, size_t count)
{
    const char *from = row;
    size_t size = size_of(type), rest = count % LANES, whole = count - rest;
    for (size_t i = 0; i < whole; i += LANES) {
        __builtin_prefetch(from + (i + MOMENT_COLUMNS) * size, 0, INTO_L2);
        add_vector(moments, i, load_as(type, from + i * size), LANES);
    }
    if (rest > 0)
        add_vector(moments, whole, load_some_as(type, from + whole * size, rest), rest);
}

const batchnorm_loops SIMD_NAME(batchnorm_built) = {map, add_row};
