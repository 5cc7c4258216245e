/* The rule. Generated headers hold a copy of this file, so it is C99 and C++, and needs no library.
 */
#pragma once

#include <stdint.h>

enum { KT_MOST_RANKED = 64, KT_TERMS = 7, KT_COST_SIZE = KT_TERMS + 1 };

typedef struct kt_rule {
    int config_count, anchor_count, anchor_size;
    const float *costs, *anchors;
} kt_rule;

/* What a call asks of a device, whatever the config. */
typedef struct kt_problem {
    int size_count;
    const int64_t *sizes;
    double work, bytes, compute_units;
} kt_problem;

static inline void kt_terms(const kt_problem *problem, double tiles, double filled, double resident,
                            double *terms)
{
    double each = problem->work / (filled > 0 ? filled : 1);
    double depth =
        (double)(long long)((tiles + problem->compute_units - 1) / problem->compute_units);
    double waves = (double)(long long)((depth + resident - 1) / resident);
    terms[0] = 1;
    terms[1] = problem->bytes;
    terms[2] = problem->work;
    terms[3] = depth;
    terms[4] = each * depth;
    terms[5] = each * waves;
    terms[6] = each;
}

static inline double kt_cost(const float *cost, const kt_problem *problem, double tiles,
                             double filled)
{
    double terms[KT_TERMS], us = 0;
    kt_terms(problem, tiles, filled, cost[KT_TERMS] >= 1 ? cost[KT_TERMS] : 1, terms);
    for (int i = 0; i < KT_TERMS; i++)
        us += cost[i] * terms[i];
    return us;
}

/* Gives 0 if the config breaks a constraint. */
typedef int kt_count_tiles(void *state, int config, double *tiles, double *filled);

/* Sets each config's expected time, or 0 where it has none. */
static inline void kt_estimate(const kt_rule *rule, const kt_problem *problem,
                               kt_count_tiles *count_tiles, void *state, double *us)
{
    for (int c = 0; c < rule->config_count; c++) {
        double tiles, filled;
        us[c] = count_tiles(state, c, &tiles, &filled)
                    ? kt_cost(rule->costs + c * KT_COST_SIZE, problem, tiles, filled)
                    : 0;
    }
}
