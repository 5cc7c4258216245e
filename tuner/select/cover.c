#include "tuner/select/cover.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "tuner/support/memory.h"

/* In shares of one shape's best speed. */
#define LEAST_GAIN 0.03

static bool is_covered(const cover *cover, size_t config)
{
    for (size_t i = 0; i < cover->count; i++)
        if (cover->configs[i] == config)
            return true;
    return false;
}

/* `reached` has the share of each shape's best speed that the cover gives so far. */
static void count_gains(const timings *timings, const bool *skipped, const double *reached,
                        double *out_gains)
{
    double weights = 0;
    for (size_t s = 0; s < timings->shape_count; s++)
        weights += timings->shapes[s].weight;
    for (size_t c = 0; c < timings->config_count; c++)
        out_gains[c] = 0;
    for (size_t s = 0; s < timings->shape_count; s++) {
        const timed_shape *shape = &timings->shapes[s];
        double weight =
            skipped && skipped[s] ? 0 : shape->weight * (double)timings->shape_count / weights;
        for (const timing *time = shape->times; time < shape->times + shape->count; time++)
            if (shape->best_us > reached[s] * time->us)
                out_gains[time->config] += weight * (shape->best_us / time->us - reached[s]);
    }
}

void cover_extend(const timings *timings, const bool *skipped, size_t most, cover *cover)
{
    double *reached = must(calloc(timings->shape_count + 1, sizeof *reached));
    double *gains = must(calloc(timings->config_count + 1, sizeof *gains));
    while (cover->count < min_u64(most, MAX_COVER)) {
        size_t best = timings->config_count;
        count_gains(timings, skipped, reached, gains);
        gains[best] = LEAST_GAIN;
        for (size_t c = 0; c < timings->config_count; c++)
            if (gains[c] > gains[best] && may_serve_untuned(timings, &timings->configs[c]) &&
                !is_covered(cover, c))
                best = c;
        if (best == timings->config_count)
            break;
        cover->configs[cover->count++] = best;
        for (size_t s = 0; s < timings->shape_count; s++)
            reached[s] = fmax(reached[s], timings->shapes[s].best_us /
                                              timed_shape_us(&timings->shapes[s], best));
    }
    free(reached);
    free(gains);
}

cover cover_leaders(const timings *timings, size_t most)
{
    enum { LAYERS = 3 };
    cover leaders = {0};
    for (int layer = 0; layer < LAYERS; layer++)
        cover_extend(timings, NULL, most, &leaders);
    return leaders;
}
