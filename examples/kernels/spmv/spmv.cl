/* PER_ROW threads take turns at a row's entries, and then add up their sums. */
__kernel void spmv(int rows, int entries, __global const int *starts, __global const int *columns,
                   __global const float *values, __global const float *x, __global float *y)
{
    __local float sums[THREADS];
    int row = get_global_id(0) / PER_ROW, own = get_local_id(0);
    float sum = 0;
    if (row < rows)
        for (int i = starts[row] + own % PER_ROW; i < starts[row + 1]; i += PER_ROW)
            sum += values[i] * x[columns[i]];
    sums[own] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row < rows && own % PER_ROW == 0) {
        for (int i = 1; i < PER_ROW; i++)
            sum += sums[own + i];
        y[row] = sum;
    }
}
