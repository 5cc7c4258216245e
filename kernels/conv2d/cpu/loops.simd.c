/* The conv_loops of one instruction set and one real type. */
#include "kernels/conv2d/cpu/loops.h"

#include "kernels/common/cpu/vector.h"

static INLINE void pick_as(ktune_dtype type, real *to, size_t to_step, matrix from)
{
    for (size_t row = 0; row < from.rows; row++) {
        const char *elements = from.data + row * from.row_step * size_of(type);
        for (size_t i = 0; i < from.columns; i++)
            to[row * to_step + i] =
                load_one_as(type, elements + i * from.column_step * size_of(type));
    }
}

static TARGET void pick(void *to, size_t to_step, const matrix *from)
{
    FOR_TYPE(from->type, pick_as, to, to_step, *from);
}

static INLINE void sum_runs(shifted_sum work, size_t vectors)
{
    const real *weights = work.weights;
    for (size_t start = 0; start < work.count; start += vectors * LANES) {
        vector sums[RUN_BYTES / LINE_BYTES];
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = broadcast(*(const real *)work.first);
        for (size_t term = 0; term < work.terms; term++) {
            const real *run = (const real *)work.source + work.offsets[term] + start;
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[v] = MULTIPLY_ADD(load(run + v * LANES), broadcast(weights[term]), sums[v]);
        }
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            store((real *)work.sums + start + v * LANES, sums[v]);
    }
}

static TARGET void sum_short_runs(const shifted_sum *work)
{
    sum_runs(*work, 4);
}

static TARGET void sum_long_runs(const shifted_sum *work)
{
    sum_runs(*work, 8);
}

const conv_loops SIMD_NAME(conv2d_loops) = {pick, {sum_short_runs, sum_long_runs}};
