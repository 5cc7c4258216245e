/* Sums each column of a row-major matrix, a tile at a time. A block owns TILE_COLUMNS columns, one
 * for each thread, and walks down them. Its first thread keeps STAGES tiles on their way to shared
 * memory through TMA, which fills whatever lies beyond the matrix with zeros. */

/* As in cuda.h, which NVRTC does not come with. */
struct alignas(64) CUtensorMap {
    unsigned long long opaque[16];
};

using mbarrier = unsigned long long;
using tile = float[TILE_ROWS][TILE_COLUMNS];

__device__ unsigned shared_address(const void *pointer)
{
    return unsigned(__cvta_generic_to_shared(pointer));
}

/* Each phase takes one arrival. The fence makes the barrier visible to TMA. */
__device__ void init_barrier(mbarrier *barrier)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                 :
                 : "r"(shared_address(barrier))
                 : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* The barrier's phase ends when all of the tile has arrived. */
__device__ void fetch_tile(const CUtensorMap *matrix, int row, int column, tile *destination,
                           mbarrier *barrier)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(barrier)), "r"(unsigned(sizeof(tile)))
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 :
                 : "r"(shared_address(destination)), "l"(matrix), "r"(column), "r"(row),
                   "r"(shared_address(barrier))
                 : "memory");
}

/* Traps rather than hangs if the tile never comes, as when the map's box is too small.
 * test_wait never blocks, so the number of tries bounds the time too. */
__device__ void wait_for_tile(mbarrier *barrier, unsigned parity)
{
    constexpr int max_tries = 1 << 22;
    for (int tries = 0; tries < max_tries; tries++) {
        unsigned arrived;
        asm volatile("{\n"
                     ".reg .pred done;\n"
                     "mbarrier.test_wait.parity.shared::cta.b64 done, [%1], %2;\n"
                     "selp.u32 %0, 1, 0, done;\n"
                     "}"
                     : "=r"(arrived)
                     : "r"(shared_address(barrier)), "r"(parity)
                     : "memory");
        if (arrived)
            return;
    }
    __trap();
}

extern "C" __global__ void tile_sum(int rows, int columns,
                                    const __grid_constant__ CUtensorMap matrix, float *sums)
{
    __shared__ alignas(128) tile tiles[STAGES];
    __shared__ mbarrier barriers[STAGES];
    const int first_column = blockIdx.x * TILE_COLUMNS;
    const int steps = (rows + TILE_ROWS - 1) / TILE_ROWS;

    if (threadIdx.x == 0) {
        for (int stage = 0; stage < STAGES && stage < steps; stage++) {
            init_barrier(&barriers[stage]);
            fetch_tile(&matrix, stage * TILE_ROWS, first_column, &tiles[stage], &barriers[stage]);
        }
    }
    __syncthreads();

    float sum = 0.0f;
    for (int step = 0; step < steps; step++) {
        const int stage = step % STAGES;
        wait_for_tile(&barriers[stage], step / STAGES % 2);
        float partial = 0.0f;
        for (int row = 0; row < TILE_ROWS; row++)
            partial += tiles[stage][row][threadIdx.x];
        sum += partial;
        __syncthreads();

        const int next = step + STAGES;
        if (threadIdx.x == 0 && next < steps)
            fetch_tile(&matrix, next * TILE_ROWS, first_column, &tiles[stage], &barriers[stage]);
    }
    const int column = first_column + threadIdx.x;
    if (column < columns)
        sums[column] = sum;
}
