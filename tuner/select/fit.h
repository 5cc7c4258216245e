/* Learns the rule of runtime/rule.h from timings. */
#pragma once

#include "runtime/rule.h"
#include "tuner/select/cover.h"

typedef struct fitted_rule {
    cover cover;
    kt_rule rule; /* of the cover's configs; it points to the two arrays */
    float costs[KT_MOST_RANKED][KT_COST_SIZE];
    short anchors[KT_MOST_ANCHORS][KT_ANCHOR_SIZE];
} fitted_rule;

/* Shares of the best speed that was measured at a shape: a weighted geometric mean, and the least.
 */
typedef struct rule_score {
    double mean, worst;
} rule_score;

/* The score is of shapes that were held out, a fifth at a time. It is 0 with too few shapes. */
void rule_fit(const timings *timings, size_t most_configs, fitted_rule *out_rule,
              rule_score *out_score);
