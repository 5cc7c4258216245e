/* y = A x, with A column-major, so that neighbouring work-items read neighbouring elements.
 * A work-group copies all of x to local memory, and then each work-item computes one row. */
__kernel void gemv(int m, int n, __global const float *a, __global const float *x,
                   __global float *y, __local float *staged_x)
{
    for (int column = get_local_id(0); column < n; column += get_local_size(0))
        staged_x[column] = x[column];
    barrier(CLK_LOCAL_MEM_FENCE);

    int row = get_global_id(0);
    if (row >= m)
        return;

    float sum = 0.0f;
#pragma unroll UNROLL
    for (int column = 0; column < n; column++)
        sum += a[(size_t)column * m + row] * staged_x[column];
    y[row] = sum;
}
