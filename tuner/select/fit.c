#include "tuner/select/fit.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/hash.h"
#include "runtime/selection.h"
#include "tuner/support/memory.h"

void rule_fit(const timings *timings, size_t most_configs, fitted_rule *out_rule,
              rule_score *out_score)
{
    *out_rule = (fitted_rule){0};
    *out_score = (rule_score){0};
    cover_extend(timings, NULL, most_configs, &out_rule->cover);
    for (size_t c = 0; c < MAX_COVER; c++)
        out_rule->costs[c][0] = 1;
}
