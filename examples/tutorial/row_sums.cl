/* A workgroup of WG threads sums ROWS rows, so WG / ROWS threads share a row. */
#define LANES (WG / ROWS)

__kernel void row_sums(int rows, int columns, __global const float *matrix, __global float *sums)
{
    __local float parts[WG];
    int thread = get_local_id(0), lane = thread % LANES;
    int row = get_group_id(0) * ROWS + thread / LANES;

    float sum = 0;
    for (int column = lane; row < rows && column < columns; column += LANES)
        sum += matrix[row * columns + column];
    parts[thread] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (lane == 0 && row < rows) {
        for (int other = 1; other < LANES; other++)
            sum += parts[thread + other];
        sums[row] = sum;
    }
}
