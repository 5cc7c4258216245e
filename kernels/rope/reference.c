/* RoPE in f64. A part is a token. */
#include <math.h>

#include "generated/rope_args.h"
#include "kernels/engine/kernel.h"

static size_t count_parts(const reference_job *job)
{
    return (size_t)job->args[ROPE_BATCH].u32 * job->args[ROPE_TOKENS].u32;
}

static double read_one(const reference_job *job, size_t arg, size_t index)
{
    double element;
    job->read(job, arg, index, 1, 1, &element);
    return element;
}

static void turn_head(const reference_job *job, size_t turned, size_t angles, size_t from,
                      size_t to)
{
    bool is_interleaved = job->args[ROPE_INTERLEAVED].u32;
    for (size_t pair = 0; pair < turned / 2; pair++) {
        size_t i = is_interleaved ? 2 * pair : pair, j = is_interleaved ? i + 1 : i + turned / 2;
        double a = read_one(job, ROPE_X, from + i), b = read_one(job, ROPE_X, from + j);
        double cosine = read_one(job, ROPE_COSINES, angles + pair),
               sine = read_one(job, ROPE_SINES, angles + pair);
        job->expect(job, ROPE_Y, to + i, a * cosine - b * sine,
                    0x1p-23 * (fabs(a * cosine) + fabs(b * sine)));
        job->expect(job, ROPE_Y, to + j, b * cosine + a * sine,
                    0x1p-23 * (fabs(b * cosine) + fabs(a * sine)));
    }
    for (size_t i = turned; i < job->args[ROPE_D].u32; i++)
        job->expect(job, ROPE_Y, to + i, read_one(job, ROPE_X, from + i), 0);
}

static void compute_part(const reference_job *job, size_t part)
{
    const launch_arg *args = job->args;
    size_t item = part / args[ROPE_TOKENS].u32, token = part % args[ROPE_TOKENS].u32;
    double position = read_one(job, ROPE_POSITIONS, part);
    double start = args[ROPE_STARTS].bytes ? read_one(job, ROPE_STARTS, item) : 0;
    if (position < 0 || position >= args[ROPE_TABLE_ROWS].u32 || start < 0 ||
        start + (double)token >= args[ROPE_CAPACITY].u32)
        return;
    for (size_t head = 0; head < args[ROPE_HEADS].u32; head++)
        turn_head(job, head < args[ROPE_TURNED_HEADS].u32 ? args[ROPE_TURNED].u32 : 0,
                  (size_t)position * args[ROPE_TURNED].u32 / 2,
                  item * args[ROPE_X_BATCH].u32 + head * args[ROPE_X_HEAD].u32 +
                      token * args[ROPE_X_TOKEN].u32,
                  item * args[ROPE_Y_BATCH].u32 + head * args[ROPE_Y_HEAD].u32 +
                      ((size_t)start + token) * args[ROPE_Y_TOKEN].u32);
}

const host_reference rope_reference = {count_parts, compute_part};
