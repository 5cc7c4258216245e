/* batchnorm in f64: decode, then normalize. A part is a channel. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/batchnorm_args.h"
#include "kernels/engine/kernel.h"

enum { RUN_LENGTH = 256 };

/* A channel's, with the error that each may have. */
typedef struct statistics {
    double mean, variance, mean_bound, variance_bound;
} statistics;

static size_t count_parts(const reference_job *job)
{
    return job->args[BATCHNORM_C].u32;
}

static double read_one(const reference_job *job, size_t buffer, size_t index)
{
    double element;
    job->read(job, buffer, index, 1, 1, &element);
    return element;
}

static double read_scale(const reference_job *job, size_t index)
{
    ktune_dtype type = job->args[BATCHNORM_SCALE_DTYPE].u32;
    uint32_t bits = 0;
    for (size_t byte = 0; byte < dtypes[type].size; byte++)
        bits |= (uint32_t)read_one(job, BATCHNORM_X_SCALES, index * dtypes[type].size + byte)
                << 8 * byte;
    return dtype_load(type, &bits, 0);
}

static double decode_x(const reference_job *job, size_t index)
{
    const launch_arg *args = job->args;
    size_t slot = 0, block = 0;
    for (size_t axis = BATCHNORM_AXES; axis-- > 0; index /= args[BATCHNORM_N + axis].u32) {
        size_t place = index % args[BATCHNORM_N + axis].u32;
        slot += place * args[BATCHNORM_SLOT_N + axis].u32;
        block += place / args[BATCHNORM_BLOCK_N + axis].u32 * args[BATCHNORM_STEP_N + axis].u32;
    }
    size_t bit = slot * args[BATCHNORM_SLOT_BITS].u32;
    uint32_t byte = (uint32_t)read_one(job, BATCHNORM_X, bit / 8);
    return dtype_decode(job->dtype, byte >> bit % 8) * read_scale(job, block);
}

static size_t plane_of(const reference_job *job)
{
    return (size_t)job->args[BATCHNORM_H].u32 * job->args[BATCHNORM_W].u32;
}

/* Consecutive elements of one channel. */
typedef struct run {
    size_t done; /* the channel's elements up to the run's end; starts at 0 */
    size_t first, count;
    double x[RUN_LENGTH];
} run;

/* False after the channel's last. */
static bool next_run(const reference_job *job, size_t channel, run *run)
{
    size_t plane = plane_of(job), image = run->done / plane, within = run->done % plane;
    if (image == job->args[BATCHNORM_N].u32)
        return false;
    run->first = (image * job->args[BATCHNORM_C].u32 + channel) * plane + within;
    run->count = min_u64(RUN_LENGTH, plane - within);
    run->done += run->count;
    if (dtype_is_packed(job->dtype))
        for (size_t i = 0; i < run->count; i++)
            run->x[i] = decode_x(job, run->first + i);
    else
        job->read(job, BATCHNORM_X, run->first, 1, run->count, run->x);
    return true;
}

static double roundoff_of(const reference_job *job)
{
    return job->dtype == KTUNE_F64 ? 0x1p-53 : 0x1p-24;
}

/* The bounds grow with the mean's size over the deviation, and not with its square as the errors of
 * a plain sum of squares do. They are those of sums in a tree, so the plain sums here are wider
 * than f64. */
static statistics measure(const reference_job *job, size_t channel, size_t count)
{
    long double sum = 0, squares = 0;
    for (run run = {0}; next_run(job, channel, &run);)
        for (size_t i = 0; i < run.count; i++)
            sum += run.x[i];
    long double mean = sum / count;
    for (run run = {0}; next_run(job, channel, &run);)
        for (size_t i = 0; i < run.count; i++)
            squares += (run.x[i] - mean) * (run.x[i] - mean);
    double deviation = (double)sqrtl(squares / count);
    double bound = (8 + log2((double)count)) * roundoff_of(job) * ((double)fabsl(mean) + deviation);
    return (statistics){(double)mean, deviation * deviation, bound,
                        (2 * deviation + bound) * bound};
}

static void expect_blend(const reference_job *job, size_t to, size_t from, size_t channel,
                         double fresh, double bound)
{
    double momentum = launch_factor(&job->args[BATCHNORM_MOMENTUM], job->dtype);
    double kept = read_one(job, from, channel) * momentum, added = fresh * (1 - momentum);
    job->expect(job, to, channel, kept + added,
                bound * (1 - momentum) + 2 * roundoff_of(job) * (fabs(kept) + fabs(added)));
}

static void compute_part(const reference_job *job, size_t channel)
{
    const launch_arg *args = job->args;
    size_t count = args[BATCHNORM_N].u32 * plane_of(job);
    if (count == 0)
        return;
    statistics of = args[BATCHNORM_TRAINING].u32
                        ? measure(job, channel, count)
                        : (statistics){read_one(job, BATCHNORM_MEAN, channel),
                                       read_one(job, BATCHNORM_VARIANCE, channel)};
    if (args[BATCHNORM_RUNNING].u32) {
        expect_blend(job, BATCHNORM_RUNNING_MEAN, BATCHNORM_MEAN, channel, of.mean, of.mean_bound);
        expect_blend(job, BATCHNORM_RUNNING_VARIANCE, BATCHNORM_VARIANCE, channel, of.variance,
                     of.variance_bound);
    }

    /* OpenCL and Vulkan allow a root and a quotient about 3 units in the last place each. */
    double spread = of.variance + launch_factor(&args[BATCHNORM_EPSILON], job->dtype);
    double factor = read_one(job, BATCHNORM_SCALE, channel) / sqrt(spread);
    double relative = 12 * roundoff_of(job) + of.variance_bound / spread / 2;
    double decoding = dtype_is_packed(job->dtype) ? roundoff_of(job) : 0;
    double bias = read_one(job, BATCHNORM_BIAS, channel);
    for (run run = {0}; next_run(job, channel, &run);) {
        for (size_t i = 0; i < run.count; i++) {
            double scaled = (run.x[i] - of.mean) * factor;
            double shift = of.mean_bound + decoding * fabs(run.x[i]);
            job->expect(job, BATCHNORM_Y, run.first + i, scaled + bias,
                        relative * fabs(scaled) + shift * fabs(factor));
        }
    }
}

const host_reference batchnorm_reference = {count_parts, compute_part};
