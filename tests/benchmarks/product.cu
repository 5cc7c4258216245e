/* C = A B for square matrices. A block takes a tile of C, and DEPTH of its terms at a time through
 * shared memory. A thread has ROWS by COLUMNS sums, a block's height and width apart. */
constexpr int height = block_size_y * ROWS, width = block_size_x * COLUMNS;
constexpr int threads = block_size_x * block_size_y;

extern "C" __global__ void __launch_bounds__(threads)
    product(int n, const float *a, const float *b, float *c)
{
    __shared__ float left[height][DEPTH], right[DEPTH][width];
    const int thread = threadIdx.y * block_size_x + threadIdx.x;
    const int top = blockIdx.y * height, first = blockIdx.x * width;
    float sums[ROWS][COLUMNS] = {};
    for (int k = 0; k < n; k += DEPTH) {
        for (int i = thread; i < height * DEPTH; i += threads) {
            const int row = top + i / DEPTH, column = k + i % DEPTH;
            left[i / DEPTH][i % DEPTH] = row < n && column < n ? a[row * n + column] : 0;
        }
        for (int i = thread; i < DEPTH * width; i += threads) {
            const int row = k + i / width, column = first + i % width;
            right[i / width][i % width] = row < n && column < n ? b[row * n + column] : 0;
        }
        __syncthreads();
        for (int d = 0; d < DEPTH; d++)
            for (int y = 0; y < ROWS; y++)
                for (int x = 0; x < COLUMNS; x++)
                    sums[y][x] += left[y * block_size_y + threadIdx.y][d] *
                                  right[d][x * block_size_x + threadIdx.x];
        __syncthreads();
    }
    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < COLUMNS; x++) {
            const int row = top + y * block_size_y + threadIdx.y;
            const int column = first + x * block_size_x + threadIdx.x;
            if (row < n && column < n)
                c[row * n + column] = sums[y][x];
        }
    }
}
