/* Timings as the rule sees them: what fit.c and cost.c share. */
#pragma once

#include "tuner/select/fit.h"

typedef struct sample {
    bool legal;
    kt_tiling tiling;
    double us; /* infinite if it was not timed */
} sample;

/* A shape, with each config of the cover. */
typedef struct sample_row {
    kt_problem problem;
    short position[KT_AXES];
    size_t standby; /* among the timings' configs; their count if it is none of them */
    sample samples[KT_MOST_RANKED];
} sample_row;

typedef struct fitting {
    const timings *timings;
    bool *held_out;
    sample_row *rows;
    fitted_rule *fitted;
} fitting;

/* In cost.c. Fits the cost of one of the cover's configs. */
void fit_cost(const fitting *fitting, size_t config, float out_cost[KT_COST_SIZE]);
