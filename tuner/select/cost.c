/* Fits a config's cost: first the factors of its terms, and then a correction of what is left. */
#include <math.h>

#include "tuner/select/regression.h"
#include "tuner/select/samples.h"

/* Where a legal config was not timed, a guess holds the fit to a sane and wary size. */
#define GUESSED_LOSS 1.5
#define GUESS_WEIGHT 0.1

typedef struct evidence {
    double us, weight;
} evidence;

/* A cost matters most where the config is nearly the fastest. */
static evidence evidence_at(const fitting *fitting, size_t shape, size_t config)
{
    const sample *sample = &fitting->rows[shape].samples[config];
    double best_us = fitting->timings->shapes[shape].best_us;
    double us = isfinite(sample->us) ? sample->us : GUESSED_LOSS * best_us;
    double trust = fitting->held_out[shape] || !sample->legal ? 0
                   : isfinite(sample->us)                     ? 1
                                                              : GUESS_WEIGHT;
    return (evidence){us, trust * (best_us / us) * (best_us / us)};
}

/* Gives the error, which is relative to each time. */
static double fit_factors(const fitting *fitting, size_t config, double resident,
                          double *out_factors)
{
    regression regression = {.count = KT_TERMS};
    for (size_t s = 0; s < fitting->timings->shape_count; s++) {
        const sample_row *row = &fitting->rows[s];
        evidence evidence = evidence_at(fitting, s, config);
        double terms[KT_TERMS];
        kt_terms(&row->problem, &row->samples[config].tiling, resident, terms);
        if (evidence.weight > 0)
            regression_add(&regression, terms, evidence.us,
                           evidence.weight / (evidence.us * evidence.us));
    }
    return regression_solve(&regression, 0, true, out_factors);
}

/* The ridge lets a flag, or six octaves of a size, make a difference only on good evidence. */
static void fit_correction(const fitting *fitting, size_t config, float cost[KT_COST_SIZE])
{
    const kt_rule *rule = &fitting->fitted->rule;
    size_t count = fitting->timings->shape_count, axes = (size_t)rule->axis_count;
    double middles[KT_AXES] = {0}, spans[KT_AXES], terms[KT_AXES + 1], unknowns[KT_AXES + 1];
    for (size_t i = 0; i < axes; i++) {
        spans[i] = fitting->timings->kernel->sizes[rule->axes[i]].is_flag ? 4 : 24;
        for (size_t s = 0; s < count; s++)
            middles[i] += fitting->rows[s].position[i] / (double)count;
    }
    regression regression = {.count = axes + 1};
    for (size_t s = 0; s < count; s++) {
        const sample_row *row = &fitting->rows[s];
        evidence evidence = evidence_at(fitting, s, config);
        for (size_t i = 0; i <= axes; i++)
            terms[i] = i < axes ? (row->position[i] - middles[i]) / spans[i] : 1;
        if (evidence.weight > 0)
            regression_add(&regression, terms,
                           log(evidence.us / kt_cost(cost, &row->problem, row->position,
                                                     &row->samples[config].tiling)),
                           evidence.weight);
    }
    regression_solve(&regression, 1, false, unknowns);
    for (size_t i = 0; i < axes; i++) {
        cost[KT_SLOPES + i] = (float)(unknowns[i] / spans[i]);
        unknowns[axes] -= unknowns[i] / spans[i] * middles[i];
    }
    cost[KT_OFFSET] = (float)unknowns[axes];
}

void fit_cost(const fitting *fitting, size_t config, float out_cost[KT_COST_SIZE])
{
    static const float residents[] = {1, 2, 3, 4, 6, 8, 16};
    double least = INFINITY, factors[KT_TERMS];
    memset(out_cost, 0, KT_COST_SIZE * sizeof *out_cost);
    for (size_t r = 0; r < COUNT_OF(residents); r++) {
        double error = fit_factors(fitting, config, residents[r], factors);
        if (!(error < least))
            continue;
        least = error;
        out_cost[KT_RESIDENT] = residents[r];
        for (size_t i = 0; i < KT_TERMS; i++)
            out_cost[i] = (float)factors[i];
    }
    fit_correction(fitting, config, out_cost);
}
