/* Pooling in f64. A part is a run of consecutive elements of Y. */
#include <math.h>

#include "backends/support/numbers.h"
#include "generated/pool_args.h"
#include "kernels/engine/kernel.h"

enum { PART = 1024 };

#define ARG(name) ((int64_t)job->args[POOL_##name].u32)

static size_t count_results(const reference_job *job)
{
    return (size_t)(ARG(N) * ARG(C) * ARG(P) * ARG(Q));
}

static size_t count_parts(const reference_job *job)
{
    return divide_up(count_results(job), PART);
}

static void compute_window(const reference_job *job, int64_t at)
{
    int64_t depth = ARG(CHANNELS_LAST) ? ARG(C) : 1, pixel = at / depth,
            plane = pixel / ARG(Q) / ARG(P);
    double greatest = -INFINITY, sum = 0, size = 0, counted = 0;
    for (int64_t tap = 0; tap < ARG(R) * ARG(S); tap++) {
        int64_t row =
            pixel / ARG(Q) % ARG(P) * ARG(STRIDE_H) + tap / ARG(S) * ARG(DILATION_H) - ARG(PAD_H);
        int64_t column =
            pixel % ARG(Q) * ARG(STRIDE_W) + tap % ARG(S) * ARG(DILATION_W) - ARG(PAD_W);
        if (row < 0 || row >= ARG(H) || column < 0 || column >= ARG(W)) {
            counted += ARG(COUNTS_PADDING) && row < ARG(H) + ARG(PAD_BOTTOM) &&
                       column < ARG(W) + ARG(PAD_RIGHT);
            continue;
        }
        double element;
        job->read(job, POOL_X,
                  (size_t)(((plane * ARG(H) + row) * ARG(W) + column) * depth + at % depth), 1, 1,
                  &element);
        greatest = fmax(greatest, element);
        sum += element;
        size += fabs(element);
        counted++;
    }
    counted = fmax(counted, 1);
    job->expect(job, POOL_Y, (size_t)at, ARG(IS_MEAN) ? sum / counted : greatest,
                ARG(IS_MEAN) ? 0x1p-23 * (4 + sqrt(counted)) * size / counted : 0);
}

static void compute_part(const reference_job *job, size_t part)
{
    for (size_t at = part * PART; at < min_u64((part + 1) * PART, count_results(job)); at++)
        compute_window(job, (int64_t)at);
}

const host_reference pool_reference = {count_parts, compute_part};
