/* Convolution as GEMM's streamed product of the pixels and the filters. */
#include "kernels/common/cpu/product/streamed.h"
#include "kernels/conv2d/cpu/problem.h"

host_function conv2d_pointwise;

void conv2d_pointwise(const host_call *call)
{
    conv_problem problem = conv_problem_of(call->args);
    const conv_geometry *sizes = &problem.sizes;
    product product = {row_major(problem.x, problem.type, sizes->images * problem.y.row_step,
                                 sizes->channels, sizes->channels),
                       problem.weights, problem.y, .batch = 1};
    product.c.row_step = sizes->filters;
    product.c.bias = problem.bias;
    product.c.bias_type = problem.type;
    multiply_streamed(call, problem.kernels, &product, STREAMING(CONV2D, call->args));
}
