/* How finished sums reach C. */
#pragma once
#include "../../common/cuda/patch.cuh"
#include "../../common/epilogue/cuda.cuh"

/* The C of one product of the batch. Its rows, and the residual's, consist of whole, aligned runs
 * of RUN_C. */
struct Output {
    OUT *c;
    u32 m, n, ldc;
    ACC alpha, beta;
    const OUT *residual;
    Epilogue<DTYPE> epilogue;

    using Sums = Run<ACC, RUN_C>;
    using Elements = Run<OUT, RUN_C>;

    DEVICE bool has(u32 row, u32 column) const
    {
        return row < m && column < n;
    }

    DEVICE Elements &at(u32 row, u32 column) const
    {
        return run_at<RUN_C>(c + u64(row) * ldc + column);
    }

    /* What a run of results adds to its sums. */
    struct Addends {
        Elements old, residual;
    };

    /* With a beta of 0, C is not read, since it may hold NaNs. */
    DEVICE Addends read(u32 row, u32 column) const
    {
        return {beta != 0 && has(row, column) ? at(row, column) : Elements{},
                HAS_RESIDUAL && has(row, column) ? run_at<RUN_C>(residual + u64(row) * ldc + column)
                                                 : Elements{}};
    }

    DEVICE OUT finish(ACC total, u32 column, OUT addend = {}) const
    {
        return epilogue(total, min(column, n - 1), addend);
    }

    DEVICE void write(u32 row, u32 column, Sums sums, const Addends &addends) const
    {
        Elements result;
        UNROLL for (int i = 0; i < RUN_C; i++)
            result.at[i] = finish(alpha * sums.at[i] + beta * ACC(addends.old.at[i]), column + i,
                                  addends.residual.at[i]);
        if (has(row, column))
            at(row, column) = result;
    }
};

#define OUTPUT_OF(product)                                     \
    Output{c + u64(product) * stride_c, m, n, ldc, alpha, beta, \
           residual + u64(product) * stride_c, {HAS_BIAS, ACTIVATION, bias}}
