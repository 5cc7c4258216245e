/* How finished sums reach C. */
#pragma once
#include "patch.cuh"

/* The C of one product of the batch. Its rows consist of whole, aligned runs of RUN_C. */
struct Output {
    OUT *c;
    u32 m, n, ldc;
    ACC alpha, beta;
    const DTYPE *bias;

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

    /* With a beta of 0, C is not read, since it may hold NaNs. */
    DEVICE Elements read(u32 row, u32 column) const
    {
        return beta != 0 && has(row, column) ? at(row, column) : Elements{};
    }

    DEVICE OUT finish(ACC total, u32 column) const
    {
        if (HAS_BIAS)
            total += ACC(bias[min(column, n - 1)]);
        return OUT(HAS_RELU && total < 0 ? 0 : total);
    }

    DEVICE void write(u32 row, u32 column, Sums sums, Elements old) const
    {
        Elements result;
        UNROLL for (int i = 0; i < RUN_C; i++)
            result.at[i] = finish(alpha * sums.at[i] + beta * ACC(old.at[i]), column + i);
        if (has(row, column))
            at(row, column) = result;
    }
};

#define OUTPUT_OF(product) Output{c + u64(product) * stride_c, m, n, ldc, alpha, beta, bias}
