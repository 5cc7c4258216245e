/* qgemm for one row of X, with W going straight from memory to registers.
 *
 * A block takes ROWS rows of W, and its warps take turns along k. A lane loads LANE_BYTES of each
 * row, next to its neighbours', and the activations that go with them.
 *
 * The matrix units do the sums, since they need the fewest instructions. They take each quad of
 * lanes for a row of one operand and a column of the other, so the diagonal of their result has
 * each quad's own dot product, and the rest is dropped. A quad's depths lie within a span. */
#include "decode_raised.cuh"
#include "mma.cuh"
#include "operands.cuh"

constexpr int lane_words = LANE_BYTES / 4;
constexpr u32 lane_depth = LANE_BYTES * in_byte;
using Codes = Run<u32, lane_words>;

/* Of two rows. Only the lane that is on the diagonal gets its quad's. */
DEVICE Run<ACC, 2> dot_products(const Codes &upper, const Codes &lower, const Decoded *from_x)
{
    Patch sums = {};
    UNROLL for (int i = 0; i < lane_words; i++) {
        if (RAISED)
            multiply_add(sums, decode_raised(upper.at[i]), decode_raised(lower.at[i]),
                         pair_halves(from_x[i]));
        else
            multiply_add(sums, decode(upper.at[i]), decode(lower.at[i]), from_x[i]);
    }
    const auto own = [](Run<ACC, 2> pair) { return Patch::row(0) % 2 ? pair.at[1] : pair.at[0]; };
    return {own(sums.halves[0]), own(sums.halves[1])};
}

/* What a row of zeros would get. */
DEVICE ACC excess(const Decoded *from_x)
{
    Codes zeros;
    UNROLL for (int i = 0; i < lane_words; i++)
        zeros.at[i] = zero_codes;
    return RAISED ? dot_products(zeros, zeros, from_x).at[0] : 0;
}

/* Lanes past the end of a row multiply its last codes by zeros. */
DEVICE void add_turn(ACC (&totals)[ROWS], const u8 *x, const u8 *values, const Scales &scales,
                     u32 k, u32 turn)
{
    const u32 pitch = k / lane_depth, wanted = turn * 32 + lane_index();
    const u32 own = min(wanted, pitch - 1);
    Codes codes[ROWS];
    UNROLL for (u32 row = 0; row < ROWS; row++)
        codes[row] = reinterpret_cast<const Codes *>(values)[scales.row_of_w(row) * pitch + own];

    Decoded from_x[lane_words] = {};
    if (wanted < pitch)
        UNROLL for (int i = 0; i < lane_words; i++)
            from_x[i] = (reinterpret_cast<const Decoded *>(x) + own * lane_words)[i];

    const u32 block = own * lane_depth / SPAN_DEPTH / SCALE_SPANS;
    ACC factors[ROWS];
    UNROLL for (u32 row = 0; row < ROWS; row++)
        factors[row] = BLOCKWISE ? f32(scales.all[scales.first_index(row) + block]) : 1;

    const ACC too_much = excess(from_x);
    UNROLL for (u32 row = 0; row < ROWS; row += 2) {
        const Run<ACC, 2> terms = dot_products(codes[row], codes[row + 1], from_x);
        UNROLL for (int i = 0; i < 2; i++)
            totals[row + i] += factors[row + i] * (terms.at[i] - too_much);
    }
}

/* The first warp adds up the quads' totals, with this many lanes to a row. */
constexpr u32 row_lanes = 32 / ROWS;

DEVICE ACC add_shares(const ACC (&shares)[8 * WARPS][ROWS], u32 row)
{
    ACC sum = 0;
    UNROLL for (u32 first = 0; first < 8 * WARPS; first += row_lanes)
        if (first < blockDim.x / 4)
            sum += shares[first + threadIdx.x % row_lanes][row];
    UNROLL for (u32 apart = row_lanes / 2; apart > 0; apart /= 2)
        sum += __shfl_xor_sync(~0u, sum, apart);
    return sum;
}

extern "C" __global__ void __launch_bounds__(32 * WARPS, RESIDENT) qgemm(PARAMETERS)
{
    const Scales own_scales = SCALES_FROM(blockIdx.x * ROWS);
    const Output output = OUTPUT;
    const u32 own_row = threadIdx.x / row_lanes;
    const ACC row_scale = own_scales.of_whole_row(own_row);

    ACC totals[ROWS] = {};
    NO_UNROLL for (u32 turn = warp_index(); turn * 32 * lane_depth < k; turn += blockDim.x / 32)
        add_turn(totals, (const u8 *)x, values, own_scales, k, turn);

    __shared__ ACC shares[8 * WARPS][ROWS];
    if (Patch::column() / 2 == Patch::row(0) / 2)
        UNROLL for (u32 row = 0; row < ROWS; row++)
            shares[threadIdx.x / 4][row] = totals[row];
    __syncthreads();
    if (own_row >= ROWS)
        return;
    const ACC sum = row_scale * add_shares(shares, own_row);
    if (threadIdx.x % row_lanes == 0)
        output(0, blockIdx.x * ROWS + own_row, {sum});
}
