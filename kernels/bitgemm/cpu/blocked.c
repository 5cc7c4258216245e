/* bitgemm on the cpu backend. The threads first pack A together. Then a job packs a block of B,
 * whose codes are one word wide, and sweeps a slab of A's rows over it. A is cut into slabs only
 * if there are too few blocks to share out. */
#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/bitgemm_args.h"
#include "kernels/bitgemm/cpu/sweep.h"
#include "kernels/common/cpu/bit_scale.h"
#include "kernels/common/cpu/isa.h"
#include "kernels/common/cpu/team.h"

enum { ROWS_AT_ONCE = 16, JOBS_PER_MEMBER = 4 };

typedef struct bit_product {
    team *team;
    bit_sweep *sweep;
    flat_matrix a, b;
    bool trans_b;
    bit_block whole;
    size_t pitch, block_columns, blocks, slab_rows;
    uint64_t *packed_a, *packed_b;
} bit_product;

static void pack_some_of_a(const void *data, size_t index)
{
    const bit_product *product = data;
    size_t top = index * ROWS_AT_ONCE;
    pack_rows(&product->a, top, min_u64(ROWS_AT_ONCE, product->a.rows - top),
              product->packed_a + top * product->pitch);
}

static void multiply_block(const void *data, size_t index)
{
    const bit_product *product = data;
    size_t top = index / product->blocks * product->slab_rows;
    size_t left = index % product->blocks * product->block_columns;
    bit_block block = product->whole;
    block.a = product->packed_a + top * product->pitch;
    block.b = product->packed_b;
    block.rows = min_u64(product->slab_rows, block.rows - top);
    block.columns = min_u64(product->block_columns, block.columns - left);
    block.c += top * block.ldc + left;
    (product->trans_b ? pack_rows : pack_columns)(&product->b, left, block.columns,
                                                  product->packed_b);
    product->sweep(&block);
}

static void take_part(void *data, size_t rank)
{
    bit_product own = *(const bit_product *)data;
    own.packed_b += rank * own.block_columns * own.pitch;
    team_member member = {own.team, rank};
    team_share(&member, pack_some_of_a, &own, divide_up(own.a.rows, ROWS_AT_ONCE));
    team_wait(&member);
    team_share(&member, multiply_block, &own, own.blocks * divide_up(own.a.rows, own.slab_rows));
}

host_function bitgemm_blocked;

void bitgemm_blocked(const host_call *call)
{
    static bit_sweep *const sweeps[ISA_COUNT] = {
        [ISA_PORTABLE] = bit_sweep_portable,
#if defined(__x86_64__)
        [ISA_AVX2] = bit_sweep_avx2,
        [ISA_AVX512] = bit_sweep_avx512,
#endif
    };
    const launch_arg *args = call->args;
    size_t m = args[BITGEMM_M].u32, n = args[BITGEMM_N].u32, k = args[BITGEMM_K].u32;
    size_t planes = dtypes[args[BITGEMM_DTYPE].u32].width, members = args[BITGEMM_MEMBERS].u32;
    bool trans_b = args[BITGEMM_TRANS_B].u32;
    if (m == 0 || n == 0)
        return;

    team team;
    bit_product product = {
        .team = &team,
        .sweep = sweeps[args[BITGEMM_ISA].u32],
        .a = {host_pointer(args[BITGEMM_A].buffer), m, k, planes},
        .b = {host_pointer(args[BITGEMM_B].buffer), trans_b ? n : k, trans_b ? k : n, planes},
        .trans_b = trans_b,
        .whole = {.rows = m,
                  .columns = n,
                  .k = k,
                  .planes = planes,
                  .c = host_pointer(args[BITGEMM_C].buffer),
                  .ldc = n,
                  .scale = scale_in(&args[BITGEMM_A_SCALE]) * scale_in(&args[BITGEMM_B_SCALE])},
        .pitch = line_words(k, planes),
        .block_columns = WORD_BITS / planes,
        .blocks = divide_up(n, WORD_BITS / planes),
        .packed_a = (uint64_t *)align_to_line(host_pointer(args[BITGEMM_PACKED].buffer))};
    size_t slabs = members == 1 ? 1 : divide_up(JOBS_PER_MEMBER * members, product.blocks);
    product.slab_rows = round_up(divide_up(m, slabs), ROWS_AT_ONCE);
    product.packed_b = product.packed_a + m * product.pitch;
    team_run(&team, call, members, take_part, &product);
}
