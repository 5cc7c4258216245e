#include "kernels/batchnorm/cpu/input.h"

#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/common/cpu/isa.h"
#include "kernels/common/cpu/unroll.h"

enum { LAST = BATCHNORM_AXES - 1 };

/* Makes rows longer, while the axis before the last continues it within one scale. */
static void join_rows(batchnorm_input *input)
{
    size_t *sizes = input->sizes, *blocks = input->blocks;
    for (size_t axis = LAST; axis-- > 0;) {
        if (blocks[LAST] < sizes[LAST] ||
            input->slot_steps[axis] != sizes[LAST] * input->slot_steps[LAST])
            return;
        blocks[LAST] = blocks[axis] * sizes[LAST];
        input->scale_steps[LAST] = input->scale_steps[axis];
        sizes[LAST] *= sizes[axis];
        sizes[axis] = 1;
    }
}

void input_init(batchnorm_input *out_input, const launch_arg *args, ktune_dtype dtype)
{
    out_input->is_packed = dtype_is_packed(dtype);
    out_input->type = out_input->is_packed ? KTUNE_F32 : dtype;
    out_input->data = host_pointer(args[BATCHNORM_X].buffer);
    if (!out_input->is_packed)
        return;
    out_input->scales = host_pointer(args[BATCHNORM_X_SCALES].buffer);
    out_input->scale_type = args[BATCHNORM_SCALE_DTYPE].u32;
    out_input->slot_bits = args[BATCHNORM_SLOT_BITS].u32;
    for (size_t axis = 0; axis < BATCHNORM_AXES; axis++) {
        out_input->sizes[axis] = args[BATCHNORM_N + axis].u32;
        out_input->slot_steps[axis] = args[BATCHNORM_SLOT_N + axis].u32;
        out_input->blocks[axis] = args[BATCHNORM_BLOCK_N + axis].u32;
        out_input->scale_steps[axis] = args[BATCHNORM_STEP_N + axis].u32;
    }
    join_rows(out_input);
    for (uint32_t byte = 0; byte < 256; byte++)
        out_input->values[byte] = (float)dtype_decode(dtype, byte);
}

static float scale_at(const batchnorm_input *input, size_t block)
{
    uint32_t aligned = 0;
    size_t size = size_of(input->scale_type);
    memcpy(&aligned, input->scales + block * size, size);
    return (float)dtype_load(input->scale_type, &aligned, 0);
}

/* Whole bytes of codes that follow each other. */
static inline __attribute__((always_inline)) void decode_bytes(const batchnorm_input *input,
                                                               size_t slot_bits,
                                                               const uint8_t *bytes, size_t count,
                                                               float scale, float *restrict out)
{
    for (size_t i = 0; i < count; i++) {
        UNROLL
        for (size_t shift = 0; shift < 8; shift += slot_bits)
            *out++ = input->values[bytes[i] >> shift] * scale;
    }
}

/* Codes that share a scale. */
static void decode_block(const batchnorm_input *input, size_t bit, size_t count, float scale,
                         float *out)
{
    size_t bits = input->slot_bits, step = input->slot_steps[LAST] * bits, done = 0;
    if (step == bits && bit % 8 == 0) {
        const uint8_t *bytes = input->data + bit / 8;
        size_t whole = count * bits / 8;
        bits == 1   ? decode_bytes(input, 1, bytes, whole, scale, out)
        : bits == 2 ? decode_bytes(input, 2, bytes, whole, scale, out)
        : bits == 4 ? decode_bytes(input, 4, bytes, whole, scale, out)
                    : decode_bytes(input, 8, bytes, whole, scale, out);
        done = whole * 8 >> __builtin_ctzl(bits);
    }
    for (bit += done * step; done < count; done++, bit += step)
        out[done] = input->values[input->data[bit / 8] >> bit % 8] * scale;
}

/* Goes no further than the end of a row, and returns how far that was. */
static size_t decode_row(const batchnorm_input *input, size_t index, size_t count, float *out)
{
    size_t column = index % input->sizes[LAST], slot = 0, block = 0;
    for (size_t axis = BATCHNORM_AXES; axis-- > 0; index /= input->sizes[axis]) {
        size_t place = index % input->sizes[axis];
        slot += place * input->slot_steps[axis];
        block += place / input->blocks[axis] * input->scale_steps[axis];
    }
    count = min_u64(count, input->sizes[LAST] - column);
    size_t bit = slot * input->slot_bits, bit_step = input->slot_steps[LAST] * input->slot_bits;
    size_t block_end = input->blocks[LAST] - column % input->blocks[LAST];
    for (size_t i = 0; i < count;
         block_end += input->blocks[LAST], block += input->scale_steps[LAST]) {
        size_t end = min_u64(block_end, count);
        decode_block(input, bit + i * bit_step, end - i, scale_at(input, block), out + i);
        i = end;
    }
    return count;
}

const void *input_read_run(const batchnorm_input *input, size_t first, size_t count, float *room)
{
    if (!input->is_packed)
        return input->data + first * size_of(input->type);
    for (size_t done = 0; done < count;)
        done += decode_row(input, first + done, count - done, room + done);
    return room;
}
