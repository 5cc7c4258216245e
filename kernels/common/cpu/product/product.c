#include "kernels/common/cpu/product/product.h"

enum { ZERO_COUNT = 256 };

bool finish_if_trivial(const micro_kernels *kernels, const product *problem)
{
    static const double zeros[ZERO_COUNT];
    if (problem->a.columns > 0 && problem->c.alpha != 0)
        return false;
    size_t m = problem->a.rows, n = problem->b.rows;
    for (size_t index = 0; index < problem->batch; index++) {
        for (size_t column = 0; column < n; column += ZERO_COUNT) {
            output c = output_after(output_at(problem->c, 0, column), index * problem->c_stride);
            c.alpha = 0;
            matrix sums = row_major(zeros, kernels->real, m, min_u64(ZERO_COUNT, n - column), 0);
            kernels->finish(&c, &sums);
        }
    }
    return true;
}
