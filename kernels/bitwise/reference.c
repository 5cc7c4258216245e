/* bitwise by truth tables. A part is a stretch of bytes, and one more part is the scale. */
#include "kernels/common/reference/bit_scale.h"

#include "backends/support/numbers.h"
#include "generated/bitwise_args.h"

enum { STRETCH = 1024 };

static size_t count_bits(const reference_job *job)
{
    return (size_t)job->args[BITWISE_FULL_BYTES].u32 * 8 + job->args[BITWISE_LAST_BITS].u32;
}

static size_t count_parts(const reference_job *job)
{
    return divide_up(count_bits(job), 8 * STRETCH) + 1;
}

static void expect_scale(const reference_job *job)
{
    float mean = (float)((read_scale(job, BITWISE_A_SCALE) + read_scale(job, BITWISE_B_SCALE)) / 2);
    for (size_t i = 0; i < sizeof mean; i++)
        job->expect(job, BITWISE_C_SCALE, i, ((const uint8_t *)&mean)[i], 0);
}

static void expect_bytes(const reference_job *job, size_t first)
{
    /* By the number of ones in the two bits. */
    static const unsigned results[][3] = {[KTUNE_BIT_AND] = {0, 0, 1},
                                          [KTUNE_BIT_OR] = {0, 1, 1},
                                          [KTUNE_BIT_XOR] = {0, 1, 0},
                                          [KTUNE_BIT_NAND] = {1, 1, 0}};
    const unsigned *result = results[job->args[BITWISE_OP].u32];
    size_t bits = count_bits(job) - 8 * first, count = min_u64(STRETCH, divide_up(bits, 8));
    double a[STRETCH], b[STRETCH];
    job->read(job, BITWISE_A, first, 1, count, a);
    job->read(job, BITWISE_B, first, 1, count, b);
    for (size_t i = 0; i < count; i++) {
        unsigned byte = 0;
        for (size_t bit = 0; bit < min_u64(8, bits - 8 * i); bit++)
            byte |= result[((unsigned)a[i] >> bit & 1) + ((unsigned)b[i] >> bit & 1)] << bit;
        job->expect(job, BITWISE_C, first + i, byte, 0);
    }
}

static void compute_part(const reference_job *job, size_t part)
{
    if (part == 0)
        expect_scale(job);
    else
        expect_bytes(job, (part - 1) * STRETCH);
}

const host_reference bitwise_reference = {count_parts, compute_part};
