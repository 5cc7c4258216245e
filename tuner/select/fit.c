#include "tuner/select/fit.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "runtime/selection.h"
#include "tuner/select/regression.h"
#include "tuner/support/memory.h"

enum { FOLDS = 5 };

typedef struct sample {
    bool legal;
    double tiles, filled;
    double us; /* infinite if it was not timed */
} sample;

/* A shape, with each config of the cover. */
typedef struct row {
    kt_problem problem;
    sample samples[MAX_COVER];
} row;

typedef struct fitting {
    const timings *timings;
    bool *held_out;
    row *rows;
    fitted_rule *rule;
} fitting;

static void take_samples(const fitting *fitting)
{
    const timings *timings = fitting->timings;
    const cover *cover = &fitting->rule->cover;
    for (size_t s = 0; s < timings->shape_count; s++) {
        const timed_shape *shape = &timings->shapes[s];
        row *row = &fitting->rows[s];
        for (size_t c = 0; c < cover->count; c++) {
            sample *sample = &row->samples[c];
            candidate candidate;
            sample->us = timed_shape_us(shape, cover->configs[c]);
            sample->legal =
                candidate_enter(&candidate, timings->kernel, timings->target, &shape->shape,
                                &timings->configs[cover->configs[c]].entrant, NULL) == KTUNE_OK;
            candidate_count_tiles(&candidate, &sample->tiles, &sample->filled);
            if (c == 0)
                row->problem = describe_problem(&candidate, &shape->shape);
        }
        row->problem.compute_units = fmax(row->problem.compute_units, 1);
    }
}

static double fit_terms(const fitting *fitting, size_t config, double resident, double *out_factors)
{
    regression regression = {.count = KT_TERMS};
    for (size_t s = 0; s < fitting->timings->shape_count; s++) {
        const row *row = &fitting->rows[s];
        const sample *sample = &row->samples[config];
        double terms[KT_TERMS], share = fitting->timings->shapes[s].best_us / sample->us;
        if (fitting->held_out[s] || !isfinite(sample->us))
            continue;
        kt_terms(&row->problem, sample->tiles, sample->filled, resident, terms);
        regression_add(&regression, terms, sample->us, share * share / (sample->us * sample->us));
    }
    return regression_solve(&regression, 0, true, out_factors);
}

static void fit_cost(const fitting *fitting, size_t config)
{
    static const float residents[] = {1, 2, 3, 4, 6, 8, 16};
    float *cost = fitting->rule->costs[config];
    double least = INFINITY, factors[KT_TERMS];
    for (size_t r = 0; r < COUNT_OF(residents); r++) {
        double error = fit_terms(fitting, config, residents[r], factors);
        if (error >= least)
            continue;
        least = error;
        cost[KT_TERMS] = residents[r];
        for (size_t i = 0; i < KT_TERMS; i++)
            cost[i] = (float)factors[i];
    }
}

static void learn(const fitting *fitting, size_t most_configs)
{
    fitted_rule *rule = fitting->rule;
    rule->cover.count = 0;
    cover_extend(fitting->timings, fitting->held_out, most_configs, &rule->cover);
    take_samples(fitting);
    for (size_t c = 0; c < rule->cover.count; c++)
        fit_cost(fitting, c);
}

static int recall_tiles(void *state, int config, double *tiles, double *filled)
{
    const sample *sample = &((const row *)state)->samples[config];
    *tiles = sample->tiles;
    *filled = sample->filled;
    return sample->legal;
}

/* A choice that was not timed at this shape counts as the slowest that was. */
static double share_at(const fitting *fitting, size_t s)
{
    const timed_shape *shape = &fitting->timings->shapes[s];
    row *row = &fitting->rows[s];
    kt_rule rule = {(int)fitting->rule->cover.count, .costs = fitting->rule->costs[0]};
    double expected[MAX_COVER], least = INFINITY, us = INFINITY, slowest = 0;
    kt_estimate(&rule, &row->problem, recall_tiles, row, expected);
    for (int c = 0; c < rule.config_count; c++) {
        if (expected[c] > 0 && expected[c] < least) {
            least = expected[c];
            us = row->samples[c].us;
        }
    }
    for (size_t i = 0; i < shape->count; i++)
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
    fitting fitting = {timings, must(calloc(count, sizeof(bool))), must(calloc(count, sizeof(row))),
                       out_rule};
    *out_score = count > 1 ? score_held_out(&fitting, most_configs) : (rule_score){0};
    memset(fitting.held_out, 0, count * sizeof(bool));
    learn(&fitting, most_configs);
    free(fitting.held_out);
    free(fitting.rows);
}
