/* bitgemm in f64, by gemm_to_i32's reference: it sees the codes' values, and its sums are scaled.
 */
#include <math.h>

#include "backends/dtype.h"
#include "kernels/bitgemm/args.h"
#include "kernels/bitgemm/reference.h"
#include "kernels/gemm_to_i32/args.h"

_Static_assert((int)BITGEMM_C == GEMM_I32_C, "the two kernels' arguments begin alike");

extern const host_reference gemm_to_i32_reference;

typedef struct decoded_product {
    reference_job sums; /* first, so that a callback can find the rest */
    const reference_job *packed;
    double scale;
} decoded_product;

static void read_values(const reference_job *job, size_t arg, size_t first, size_t stride,
                        size_t count, double *out)
{
    const reference_job *packed = ((const decoded_product *)job)->packed;
    double byte = 0;
    for (size_t i = 0, place = SIZE_MAX; i < count; i++) {
        size_t bit = (first + i * stride) * dtypes[packed->dtype].width;
        if (bit / 8 != place)
            packed->read(packed, arg, bit / 8, 1, 1, &byte);
        place = bit / 8;
        out[i] = dtype_decode(packed->dtype, (uint32_t)byte >> bit % 8);
    }
}

/* A sum is exact, so only the product of the scales is rounded before the result is. */
static void expect_scaled(const reference_job *job, size_t arg, size_t index, double sum,
                          double bound)
{
    const decoded_product *product = (const decoded_product *)job;
    double result = sum * product->scale;
    product->packed->expect(product->packed, arg, index, result, bound + 0x1p-23 * fabs(result));
}

static decoded_product decode(const reference_job *job)
{
    return (decoded_product){{KTUNE_I8, job->args, job->grain, read_values, expect_scaled},
                             job,
                             read_scale(job, BITGEMM_A_SCALE) * read_scale(job, BITGEMM_B_SCALE)};
}

static size_t count_parts(const reference_job *job)
{
    return gemm_to_i32_reference.count_parts(job);
}

static void compute_part(const reference_job *job, size_t part)
{
    decoded_product product = decode(job);
    gemm_to_i32_reference.compute_part(&product.sums, part);
}

const host_reference bitgemm_reference = {count_parts, compute_part};
