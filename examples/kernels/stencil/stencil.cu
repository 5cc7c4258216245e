/* A seven-point stencil over a grid's interior. The outermost cells are a halo, and are only read.
 * A block of TileX by TileY by TileZ threads copies a brick and its border to shared memory.
 * Each thread then computes Depth cells of the brick, one above the other. */

/* The centre, then the lower and upper neighbour along x, y and z. */
__constant__ float coefficients[7];

template <typename T, int TileX, int TileY, int TileZ, int Depth>
__global__ void __launch_bounds__(TileX * TileY * TileZ)
    stencil(int nx, int ny, int nz, const T *__restrict__ in, T *__restrict__ out)
{
    constexpr int threads = TileX * TileY * TileZ;
    constexpr int row = TileX + 2;
    constexpr int plane = row * (TileY + 2);
    constexpr int cells = plane * (TileZ * Depth + 2);
    extern __shared__ __align__(16) unsigned char storage[];
    T *brick = reinterpret_cast<T *>(storage);

    const int corner_x = blockIdx.x * TileX;
    const int corner_y = blockIdx.y * TileY;
    const int corner_z = blockIdx.z * TileZ * Depth;
    const int thread = (threadIdx.z * TileY + threadIdx.y) * TileX + threadIdx.x;
#pragma unroll
    for (int first = 0; first < cells; first += threads) {
        const int cell = first + thread;
        const int x = corner_x + cell % row;
        const int y = corner_y + cell % plane / row;
        const int z = corner_z + cell / plane;
        if (cell < cells && x < nx && y < ny && z < nz)
            brick[cell] = in[(size_t(z) * ny + y) * nx + x];
    }
    __syncthreads();

    const int x = corner_x + threadIdx.x + 1;
    const int y = corner_y + threadIdx.y + 1;
    if (x >= nx - 1 || y >= ny - 1)
        return;
#pragma unroll
    for (int step = 0; step < Depth; step++) {
        const int layer = threadIdx.z * Depth + step + 1;
        const int z = corner_z + layer;
        if (z >= nz - 1)
            return;
        const T *centre = brick + layer * plane + (threadIdx.y + 1) * row + threadIdx.x + 1;
        T sum = coefficients[0] * centre[0];
        sum += coefficients[1] * centre[-1] + coefficients[2] * centre[1];
        sum += coefficients[3] * centre[-row] + coefficients[4] * centre[row];
        sum += coefficients[5] * centre[-plane] + coefficients[6] * centre[plane];
        out[(size_t(z) * ny + y) * nx + x] = sum;
    }
}
