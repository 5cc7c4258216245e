#include "kernels/engine/defaults.h"

#include <stdlib.h>

#include "backends/support/text.h"
#include "kernels/engine/pairs.h"

enum { FARTHEST = 4 }; /* in steps along the parameters' lists of values */

static bool is_legal(candidate *candidate, const config *config)
{
    kt_tiling tiling;
    candidate_choose(candidate, config);
    return candidate_tiling(candidate, &tiling) && candidate_check_rules(candidate) == KTUNE_OK;
}

/* Tries each way to spend exactly `steps` on the parameters from `first` on. */
static bool find_near(candidate *candidate, config *config, size_t first, int steps)
{
    if (steps == 0)
        return is_legal(candidate, config);
    for (size_t i = first; i < candidate->variant->param_count; i++) {
        const param_spec *param = &candidate->variant->params[i];
        uint16_t start = config->choices[i];
        for (int step = -steps; step <= steps; step++) {
            size_t choice = start + (size_t)step;
            if (step == 0 || choice >= param->value_count)
                continue;
            config->choices[i] = (uint16_t)choice;
            if (find_near(candidate, config, i + 1, steps - abs(step)))
                return true;
        }
        config->choices[i] = start;
    }
    return false;
}

static bool is_too_large(candidate *candidate)
{
    size_t first = candidate->variant->constraint_count;
    return candidate_check_rule(candidate, first + RULE_WORKGROUP) == KTUNE_OVER_LIMIT ||
           candidate_check_rule(candidate, first + RULE_SHARED_MEMORY) == KTUNE_OVER_LIMIT;
}

static ktune_status take_untuned(candidate *candidate, size_t index, config *config)
{
    const param_spec *param = &candidate->variant->params[index];
    double wanted;
    TRY(expr_number(param->untuned, candidate->slots, &wanted));
    for (size_t i = 0; i < param->value_count; i++) {
        if (value_number(param->values[i]) == wanted) {
            config->choices[index] = (uint16_t)i;
            candidate_choose(candidate, config);
            return KTUNE_OK;
        }
    }
    return fail(KTUNE_UNSUPPORTED, "it has no default for %s here", param->name);
}

static ktune_status take_all_untuned(candidate *candidate, config *out_config)
{
    *out_config = variant_default(candidate->variant);
    candidate_choose(candidate, out_config);
    for (size_t i = 0; i < candidate->variant->param_count; i++)
        if (candidate->variant->params[i].untuned)
            TRY(take_untuned(candidate, i, out_config));
    return KTUNE_OK;
}

/* A user's other configs have not been checked, and so can't stand in. */
ktune_status candidate_take_default(candidate *candidate, config *out_config)
{
    TRY(take_all_untuned(candidate, out_config));
    ktune_status status = candidate_check_rules(candidate);
    if (status != KTUNE_OVER_LIMIT || candidate->kernel->path || !is_too_large(candidate))
        return status;
    for (int steps = 1; steps <= FARTHEST; steps++)
        if (find_near(candidate, out_config, 0, steps))
            return KTUNE_OK;
    candidate_choose(candidate, out_config);
    return candidate_check_rules(candidate);
}

static bool runs_by_default(candidate *candidate, uint64_t variants, size_t index)
{
    candidate->variant = &candidate->kernel->variants[index];
    return (variants >> index & 1) && !variant_vendor(candidate->variant) &&
           candidate_number(candidate, candidate->variant->by_default, 1) != 0;
}

bool candidate_standby(candidate *candidate, uint64_t variants, entrant *out_entrant)
{
    const kernel *kernel = candidate->kernel;
    kt_tiling tiling;
    for (size_t i = 0; !kernel->path && i < kernel->variant_count; i++) {
        out_entrant->variant = i;
        /* The tiling refuses most variants, and spends no time on a reason. */
        if (runs_by_default(candidate, variants, i) &&
            take_all_untuned(candidate, &out_entrant->config) == KTUNE_OK &&
            candidate_tiling(candidate, &tiling) &&
            candidate_take_default(candidate, &out_entrant->config) == KTUNE_OK)
            return true;
    }
    return false;
}

bool candidate_offer_defaults(candidate *candidate, uint64_t variants, default_judge *judge,
                              void *state, ktune_status *out_status)
{
    const kernel *kernel = candidate->kernel;
    ktune_status status = KTUNE_UNSUPPORTED;
    char reason[MAX_MESSAGE / 2];
    SET_TEXT(reason, "it has no variant for this backend");
    for (entrant next = {0}; next.variant < kernel->variant_count; next.variant++) {
        if (!runs_by_default(candidate, variants, next.variant))
            continue;
        *out_status = candidate_take_default(candidate, &next.config);
        if (judge(state, &next, out_status))
            return true;
        /* A limit or a failed load says more of why nothing can run than a constraint does. */
        if (*out_status != KTUNE_UNSUPPORTED || status == KTUNE_UNSUPPORTED) {
            status = *out_status;
            SET_TEXT(reason, "%s", ktune_last_error());
        }
    }
    *out_status = fail(status, "%s: %s", kernel->name, reason);
    return false;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as every judge takes it
static bool take_first_legal(void *out_entrant, const entrant *next, ktune_status *verdict)
{
    if (*verdict == KTUNE_OK && out_entrant)
        *(entrant *)out_entrant = *next;
    return *verdict == KTUNE_OK;
}

ktune_status candidate_default(candidate *candidate, const kernel *kernel, const target *target,
                               const shape *shape, const uint8_t *alignments, entrant *out_entrant)
{
    uint64_t usable = 0;
    ktune_status status;
    for (size_t i = 0; i < kernel->variant_count; i++)
        usable |= (uint64_t)(variant_check_target(&kernel->variants[i], target) == KTUNE_OK) << i;
    candidate_init(candidate, kernel, kernel->variants, target, shape);
    candidate_align(candidate, alignments);
    candidate_offer_defaults(candidate, usable, take_first_legal, out_entrant, &status);
    return status;
}

bool usual_shape(const kernel *kernel, size_t index, shape *out_shape)
{
    static const int64_t sizes[USUAL_SHAPES][2] = {
        {1024, 1024}, {4096, 4096}, {16, 4096}, {1, 4096}};
    for (size_t i = 0; i < kernel->size_count; i++)
        out_shape->sizes[i] = kernel->sizes[i].fallback ? NOT_SET : sizes[index][i > 0];
    return shape_complete(kernel, out_shape) == KTUNE_OK;
}
