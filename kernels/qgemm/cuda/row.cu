/* qgemm for one row of X, with W going straight from memory to registers.
 *
 * A block takes SPREAD * ROWS rows of W, and its warps take turns along k. A lane loads a pack of each
 * of ROWS rows, next to its neighbours'.
 *
 * The matrix units do the sums, since they need the fewest instructions. They take each quad of
 * lanes for a row of one operand and a column of the other. Where SPREAD is 1, a quad's packs
 * lie within a span, and every lane loads the activations that go with its pack: the diagonal of the result
 * then has each quad's own dot product. Else every eight lanes have the same depths of other rows,
 * and only those on the diagonal load activations: each lane then gets its own pack's. */
#include "decode_raised.cuh"
#include "mma.cuh"
#include "operands.cuh"

constexpr int lane_words = 4;
constexpr u32 turn_packs = 32 / SPREAD, block_rows = SPREAD * ROWS;
using Codes = Run<u32, lane_words>;

DEVICE bool is_on_diagonal()
{
    return Patch::column() / 2 == Patch::row(0) / 2;
}

/* Of the block's. */
DEVICE u32 lanes_row(u32 index)
{
    return index * SPREAD + lane_index() / turn_packs;
}

/* Of two rows. */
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

/* What a row would get that has nothing but this word. */
DEVICE ACC product_of_all(u32 word, const Decoded *from_x)
{
    const Codes codes = {word, word, word, word};
    return dot_products(codes, codes, from_x).at[0];
}

/* Lanes past the end of a row multiply its last codes by zeros. */
DEVICE void add_turn(ACC (&totals)[ROWS], const u8 *x, const u8 *values, const Scales &scales,
                     u32 k, u32 turn)
{
    const u32 pitch = k / PACK, wanted = turn * turn_packs + lane_index() % turn_packs;
    const u32 own = min(wanted, pitch - 1);
    Codes codes[ROWS];
    UNROLL for (u32 row = 0; row < ROWS; row++)
        codes[row] =
            reinterpret_cast<const Codes *>(values)[scales.row_of_w(lanes_row(row)) * pitch + own];

    Decoded from_x[lane_words] = {};
    if (wanted < pitch && (SPREAD == 1 || is_on_diagonal()))
        UNROLL for (int i = 0; i < lane_words; i++)
            from_x[i] = (reinterpret_cast<const Decoded *>(x) + own * lane_words)[i];

    const u32 block = BLOCKWISE ? own * PACK / SPAN_DEPTH / SCALE_SPANS : 0;
    const ACC sum_of_x = DTYPE_HAS_OFFSETS ? product_of_all(lowest_bits, from_x) : 0;
    ACC factors[ROWS];
    UNROLL for (u32 row = 0; row < ROWS; row++) {
        const u32 index = scales.first_index(lanes_row(row)) + block;
        factors[row] = BLOCKWISE || DTYPE_HAS_OFFSETS ? scales.at(index) : 1;
        if (DTYPE_HAS_OFFSETS)
            totals[row] += scales.at(scales.count() + index) * sum_of_x;
    }

    const ACC too_much = RAISED ? product_of_all(zero_codes, from_x) : 0;
    UNROLL for (u32 row = 0; row < ROWS; row += 2) {
        const Run<ACC, 2> terms = dot_products(codes[row], codes[row + 1], from_x);
        UNROLL for (int i = 0; i < 2; i++)
            totals[row + i] += factors[row + i] * (terms.at[i] - too_much);
    }
}

/* A warp has eight totals for each row. The first warp adds them up, with this many lanes to a row. */
constexpr u32 row_lanes = 32 / block_rows;

DEVICE ACC add_shares(const ACC (&shares)[8 * WARPS][block_rows], u32 row)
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
    const Scales own_scales = SCALES_FROM(blockIdx.x * block_rows);
    if (threadIdx.x == 0) {
        const u32 pitch = k / in_byte, first_turns = min(pitch, blockDim.x / SPREAD * 16);
        UNROLL for (u32 row = 0; row < block_rows; row++)
            prefetch_to_l2(values + u64(own_scales.row_of_w(row)) * pitch, first_turns);
        own_scales.prefetch(block_rows);
    }
    await_inputs();
    const Output output = OUTPUT;
    const u32 own_row = threadIdx.x / row_lanes;
    const ACC row_scale = own_scales.of_whole_row(own_row);

    ACC totals[ROWS] = {};
    NO_UNROLL for (u32 turn = warp_index(); turn * turn_packs * PACK < k; turn += blockDim.x / 32)
        add_turn(totals, (const u8 *)x, values, own_scales, k, turn);

    __shared__ ACC shares[8 * WARPS][block_rows];
    const u32 share = SPREAD == 1 ? threadIdx.x / 4 : threadIdx.x / 32 * 8 + lane_index() % 8;
    if (SPREAD > 1 || is_on_diagonal())
        UNROLL for (u32 row = 0; row < ROWS; row++)
            shares[share][lanes_row(row)] = totals[row];
    __syncthreads();
    if (own_row >= block_rows)
        return;
    const ACC sum = row_scale * add_shares(shares, own_row);
    if (threadIdx.x % row_lanes == 0)
        output(0, blockIdx.x * block_rows + own_row, {sum});
}
