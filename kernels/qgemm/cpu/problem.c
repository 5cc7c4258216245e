#include "kernels/qgemm/cpu/problem.h"

#include <pthread.h>

#include "backends/dtype.h"

static float code_values[DTYPE_END - KTUNE_Q8F][UINT8_MAX + 1];

static void list_code_values(void)
{
    for (ktune_dtype type = KTUNE_Q8F; (int)type < DTYPE_END; type++)
        for (uint32_t code = 0; code <= UINT8_MAX; code++)
            code_values[type - KTUNE_Q8F][code] = (float)dtype_decode(type, code);
}

static weights read_weights(const launch_arg *args, ktune_dtype type, size_t scale)
{
    static const ktune_dtype scale_types[] = {[QGEMM_SCALE_TYPE_F16] = KTUNE_F16,
                                              [QGEMM_SCALE_TYPE_F32] = KTUNE_F32,
                                              [QGEMM_SCALE_TYPE_BF16] = KTUNE_BF16};
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    pthread_once(&listed, list_code_values);
    return (weights){.type = type,
                     .scale_type = scale_types[scale],
                     .codes = host_pointer(args[QGEMM_VALUES].buffer),
                     .scales = host_pointer(args[QGEMM_SCALES].buffer),
                     .slot_bits = args[QGEMM_SLOT_BITS].u32,
                     .row_step = args[QGEMM_ROW_STEP].u32,
                     .depth_step = args[QGEMM_DEPTH_STEP].u32,
                     .block_n = args[QGEMM_BLOCK_N].u32,
                     .block_k = args[QGEMM_BLOCK_K].u32,
                     .scale_row_step = args[QGEMM_SCALE_ROW_STEP].u32,
                     .scale_depth_step = args[QGEMM_SCALE_DEPTH_STEP].u32,
                     .code_mask = (1U << dtypes[type].width) - 1,
                     .values = code_values[type - KTUNE_Q8F]};
}

problem read_problem(const host_call *call)
{
    static const ktune_dtype x_types[] = {[QGEMM_ACT_F16] = KTUNE_F16,
                                          [QGEMM_ACT_F32] = KTUNE_F32,
                                          [QGEMM_ACT_I8] = KTUNE_I8,
                                          [QGEMM_ACT_BF16] = KTUNE_BF16};
    const launch_arg *args = call->args;
    ktune_dtype x_type = x_types[args[QGEMM_ACT].u32];
    problem read = {.isa = args[QGEMM_ISA].u32,
                    .kernels = micro_kernels_for(args[QGEMM_ISA].u32, KTUNE_F32),
                    .m = args[QGEMM_M].u32,
                    .n = args[QGEMM_N].u32,
                    .k = args[QGEMM_K].u32,
                    .x_type = x_type,
                    .x = host_pointer(args[QGEMM_X].buffer),
                    .w = read_weights(args, args[QGEMM_DTYPE].u32, args[QGEMM_SCALE_TYPE].u32),
                    .y = {.data = host_pointer(args[QGEMM_Y].buffer),
                          .type = args[QGEMM_OUT_TYPE].u32,
                          .bias_type = args[QGEMM_OUT_TYPE].u32,
                          .row_step = args[QGEMM_N].u32,
                          .alpha = 1}};
    read.y = WITH_EPILOGUE(QGEMM, args, read.y);
    read.y.row_scales = x_type == KTUNE_I8 ? host_pointer(args[QGEMM_X_SCALES].buffer) : NULL;
    if (dtype_has_offsets(read.w.type))
        read.w.block_count = divide_up(read.n, read.w.block_n) * divide_up(read.k, read.w.block_k);
    read.w.sub_blocks = args[QGEMM_SUB_BLOCKS].u32;
    if (read.w.sub_blocks && read.w.block_count)
        read.w.multipliers = (const int8_t *)read.w.codes + read.n * read.k * read.w.slot_bits / 8;
    if (read.w.type == KTUNE_TERNARY && read.n > 0 && read.k > 0) {
        static const float one = 1;
        read.y.alpha = dtype_load(read.w.scale_type, read.w.scales, 0);
        read.w.scale_type = KTUNE_F32;
        read.w.scales = (const char *)&one;
    }
    return read;
}

void widen_x(const problem *problem, size_t row, size_t first, size_t count, float *out_x)
{
    size_t start = row * problem->k + first;
    if (problem->x_type == KTUNE_I8) {
        const int8_t *restrict from = (const int8_t *)problem->x + start;
        for (size_t i = 0; i < count; i++)
            out_x[i] = from[i];
    } else {
        const char *from = problem->x + start * size_of(problem->x_type);
        matrix part = row_major(from, problem->x_type, 1, count, 0);
        problem->kernels->copy(out_x, 0, &part);
    }
}

static inline void multiply_sub_blocks(size_t subs, const float *wide,
                                       const int8_t *restrict multipliers, size_t count,
                                       float *restrict out_scales)
{
    for (size_t block = 0; block < count; block++)
        for (size_t i = block * subs; i < (block + 1) * subs; i++)
            out_scales[i] = wide[block] * (float)multipliers[i];
}

static void widen_sub_blocks(const problem *problem, size_t start, size_t count, float *out_scales)
{
    const weights *w = &problem->w;
    size_t subs = w->sub_blocks, first = start / subs,
           blocks = divide_up(start + count, subs) - first;
    float wide[MOST_WIDENED];
    matrix part =
        row_major(w->scales + first * size_of(w->scale_type), w->scale_type, 1, blocks, 0);
    problem->kernels->copy(wide, 0, &part);
    if (subs == 8 && start % 8 == 0 && count % 8 == 0) { /* as GGUF has them */
        multiply_sub_blocks(8, wide, w->multipliers + start, blocks, out_scales);
        return;
    }
    for (size_t i = start; i < start + count; i++)
        *out_scales++ = wide[i / subs - first] * (float)w->multipliers[i];
}

void widen_scales(const problem *problem, bool offsets, size_t row, size_t first_block,
                  size_t count, float *out_scales)
{
    const weights *w = &problem->w;
    size_t start = offsets * w->block_count + row / w->block_n * w->scale_row_step +
                   first_block * w->scale_depth_step;
    if (w->sub_blocks) {
        widen_sub_blocks(problem, start, count, out_scales);
        return;
    }
    const char *from = w->scales + start * size_of(w->scale_type);
    matrix part = w->scale_depth_step == 1
                      ? row_major(from, w->scale_type, 1, count, 0)
                      : row_major(from, w->scale_type, count, 1, w->scale_depth_step);
    problem->kernels->copy(out_scales, 1, &part);
}

void decode_plainly(const problem *problem, size_t row, size_t rows, size_t first, size_t depth,
                    float *out_weights, size_t step)
{
    enum { STRETCH = 128 }; /* of k: its lines stay in the cache from one row to the next */
    weights w = problem->w;
    float scales[STRETCH] = {0}, offsets[STRETCH] = {0};
    size_t bit_step = w.depth_step * w.slot_bits;
    for (size_t start = first; start < first + depth; start += STRETCH) {
        size_t end = min_u64(start + STRETCH, first + depth), first_block = start / w.block_k;
        size_t blocks = divide_up(end, w.block_k) - first_block;
        for (size_t i = 0; i < rows; i++) {
            float *to = out_weights + i * step + (start - first);
            widen_scales(problem, false, row + i, first_block, blocks, scales);
            if (w.block_count)
                widen_scales(problem, true, row + i, first_block, blocks, offsets);
            size_t bit = (row + i) * w.row_step * w.slot_bits + start * bit_step;
            for (size_t block = 0, p = start; block < blocks; block++) {
                size_t block_end = min_u64((first_block + block + 1) * w.block_k, end);
                float offset = offsets[block];
                for (float scale = scales[block]; p < block_end; p++, bit += bit_step)
                    *to++ = value_at(&w, w.codes, bit) * scale + offset;
            }
        }
    }
}
