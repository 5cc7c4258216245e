#include "tuner/select/fit.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "runtime/selection.h"
#include "runtime/table.h"
#include "tuner/select/samples.h"
#include "tuner/support/memory.h"

enum { FOLDS = 5, MOST_STANDBYS = 20 };

static int order_of(const timings *timings, size_t size, size_t shape)
{
    int64_t own = timings->shapes[shape].shape.sizes[size],
            previous = timings->shapes[shape - 1].shape.sizes[size];
    return (own > previous) - (own < previous);
}

/* Whether a size rises and falls with an axis, as an image's width does with its height. */
static bool follows_an_axis(const timings *timings, const kt_rule *rule, size_t size)
{
    for (int i = 0; i < rule->axis_count; i++) {
        size_t s = 1;
        while (s < timings->shape_count &&
               order_of(timings, size, s) == order_of(timings, (size_t)rule->axes[i], s))
            s++;
        if (s == timings->shape_count)
            return true;
    }
    return false;
}

/* Where more sizes differ than there are axes, those that add nothing make way. */
static void choose_axes(const timings *timings, kt_rule *rule)
{
    size_t differing[MAX_SIZES], count = 0;
    for (size_t i = 0; i < timings->kernel->size_count; i++) {
        bool differs = false;
        for (size_t s = 1; s < timings->shape_count; s++)
            differs |= order_of(timings, i, s) != 0;
        if (differs && !size_follows_others(&timings->kernel->sizes[i]))
            differing[count++] = i;
    }
    for (size_t i = 0; i < count && rule->axis_count < KT_AXES; i++)
        if (count - i <= (size_t)(KT_AXES - rule->axis_count) ||
            !follows_an_axis(timings, rule, differing[i]))
            rule->axes[rule->axis_count++] = (short)differing[i];
}

static void take_samples(const fitting *fitting, size_t s)
{
    const timings *timings = fitting->timings;
    const cover *cover = &fitting->fitted->cover;
    const timed_shape *shape = &timings->shapes[s];
    sample_row *row = &fitting->rows[s];
    candidate candidate;
    candidate_init(&candidate, timings->kernel, timings->kernel->variants, timings->target,
                   &shape->shape);
    row->problem = describe_problem(&candidate, &shape->shape);
    row->problem.compute_units = fmax(row->problem.compute_units, 1);
    kt_position(&fitting->fitted->rule, shape->shape.sizes, row->position);
    for (size_t c = 0; c < cover->count; c++) {
        const entrant *entrant = &timings->configs[cover->configs[c]].entrant;
        sample *sample = &row->samples[c];
        *sample = (struct sample){.us = timed_shape_us(shape, cover->configs[c])};
        sample->legal = candidate_enter(&candidate, timings->kernel, timings->target, &shape->shape,
                                        entrant, NULL) == KTUNE_OK &&
                        candidate_tiling(&candidate, &sample->tiling);
    }
}

static void add_anchor(fitted_rule *fitted, const sample_row *row)
{
    short *anchor = fitted->anchors[fitted->rule.anchor_count++];
    uint64_t named = 0;
    memcpy(anchor, row->position, sizeof row->position);
    for (short *name = anchor + KT_AXES; name < anchor + KT_ANCHOR_SIZE; name++) {
        double least = INFINITY;
        *name = KT_NO_CONFIG;
        for (size_t c = 0; c < fitted->cover.count; c++) {
            if (row->samples[c].us < least && !(named >> c & 1)) {
                least = row->samples[c].us;
                *name = (short)c;
            }
        }
        named |= *name == KT_NO_CONFIG ? 0 : UINT64_C(1) << *name;
    }
}

/* A database does not hold a target's features, but a variant that has been timed had them. */
static void find_standbys(const fitting *fitting)
{
    const timings *timings = fitting->timings;
    uint64_t timed = 0;
    for (size_t c = 0; c < timings->config_count; c++)
        timed |= UINT64_C(1) << timings->configs[c].entrant.variant;
    for (size_t s = 0; s < timings->shape_count; s++) {
        candidate candidate;
        entrant standby;
        candidate_init(&candidate, timings->kernel, timings->kernel->variants, timings->target,
                       &timings->shapes[s].shape);
        size_t c = candidate_standby(&candidate, timed, &standby) ? 0 : timings->config_count;
        while (
            c < timings->config_count &&
            (timings->configs[c].faulty || !entrant_equal(&timings->configs[c].entrant, &standby)))
            c++;
        fitting->rows[s].standby = c;
    }
}

/* The cover's count if it lacks the config. */
static size_t place_in(const cover *cover, size_t config)
{
    size_t place = 0;
    while (place < cover->count && cover->configs[place] != config)
        place++;
    return place;
}

/* A standby runs with no table too, and so awaits no check at edge shapes. */
static void add_standbys(const fitting *fitting, size_t most_configs, cover *cover)
{
    for (size_t s = 0; s < fitting->timings->shape_count && cover->count < most_configs; s++) {
        size_t config = fitting->rows[s].standby;
        if (config < fitting->timings->config_count && place_in(cover, config) == cover->count)
            cover->configs[cover->count++] = config;
    }
}

static void learn(const fitting *fitting, size_t most_configs)
{
    fitted_rule *fitted = fitting->fitted;
    size_t count = fitting->timings->shape_count, stride = divide_up(count, KT_MOST_ANCHORS);
    cover standbys = {0};
    add_standbys(fitting, MOST_STANDBYS, &standbys);
    fitted->cover.count = 0;
    cover_extend(fitting->timings, fitting->held_out,
                 min_u64(most_configs, KT_MOST_RANKED - standbys.count), &fitted->cover);
    add_standbys(fitting, min_u64(most_configs, KT_MOST_RANKED), &fitted->cover);
    fitted->rule.config_count = (int)fitted->cover.count;
    fitted->rule.anchor_count = 0;
    for (size_t s = 0; s < count; s++) {
        take_samples(fitting, s);
        /* With few configs, every anchor would name them all. */
        if (!fitting->held_out[s] && s % stride == 0 && fitted->cover.count > KT_NAMED)
            add_anchor(fitted, &fitting->rows[s]);
    }
    for (size_t c = 0; c < fitted->cover.count; c++)
        fit_cost(fitting, c, fitted->costs[c]);
}

static int recall_tiles(void *row, int config, kt_tiling *tiling)
{
    const sample *sample = &((const sample_row *)row)->samples[config];
    *tiling = sample->tiling;
    return sample->legal;
}

/* A choice that was not timed at this shape counts as the slowest of the cover that was, or
 * failing that of any config. */
static double share_at(const fitting *fitting, size_t s)
{
    const timed_shape *shape = &fitting->timings->shapes[s];
    sample_row *row = &fitting->rows[s];
    kt_estimate ranked[KT_MOST_RANKED];
    double us = INFINITY, slowest = 0;
    uint64_t listed = 0;
    size_t place = place_in(&fitting->fitted->cover, row->standby);
    int standby = place < fitting->fitted->cover.count ? (int)place : -1;
    for (int others = 0; others <= 1; others++) {
        int count = kt_rank(&fitting->fitted->rule, &row->problem, standby, others, &listed,
                            recall_tiles, row, ranked);
        if (count > 0 && ranked->us > 0) {
            us = row->samples[ranked->config].us;
            break;
        }
    }
    for (size_t c = 0; c < fitting->fitted->cover.count; c++)
        slowest = isfinite(row->samples[c].us) ? fmax(slowest, row->samples[c].us) : slowest;
    for (size_t i = 0, any = slowest > 0; !any && i < shape->count; i++)
        slowest = fmax(slowest, shape->times[i].us);
    return shape->best_us / fmin(us, slowest);
}

static rule_score score_held_out(const fitting *fitting, size_t most_configs)
{
    const timings *timings = fitting->timings;
    double log_sum = 0, weights = 0, worst = 1;
    for (size_t fold = 0; fold < min_u64(FOLDS, timings->shape_count); fold++) {
        for (size_t s = 0; s < timings->shape_count; s++)
            fitting->held_out[s] = s % FOLDS == fold;
        learn(fitting, most_configs);
        for (size_t s = fold; s < timings->shape_count; s += FOLDS) {
            double share = share_at(fitting, s);
            log_sum += timings->shapes[s].weight * log(share);
            weights += timings->shapes[s].weight;
            worst = fmin(worst, share);
        }
    }
    return (rule_score){exp(log_sum / weights), worst};
}

void rule_fit(const timings *timings, size_t most_configs, fitted_rule *out_rule,
              rule_score *out_score)
{
    size_t count = timings->shape_count;
    fitting fitting = {timings, must(calloc(count, sizeof(bool))),
                       must(calloc(count, sizeof(sample_row))), out_rule};
    out_rule->rule = (kt_rule){.costs = (const float *)out_rule->costs,
                               .anchors = (const short *)out_rule->anchors};
    choose_axes(timings, &out_rule->rule);
    find_standbys(&fitting);
    *out_score =
        count >= LEAST_HELD_OUT_SHAPES ? score_held_out(&fitting, most_configs) : (rule_score){0};
    memset(fitting.held_out, 0, count * sizeof(bool));
    learn(&fitting, most_configs);
    free(fitting.held_out);
    free(fitting.rows);
}
