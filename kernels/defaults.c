#include "kernels/defaults.h"

#include <stdlib.h>

#include "backends/support/text.h"
#include "kernels/pairs.h"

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
    value wanted;
    TRY(expr_evaluate(param->untuned, candidate->slots, &wanted));
    for (size_t i = 0; i < param->value_count; i++) {
        if (value_equal(param->values[i], wanted)) {
            config->choices[index] = (uint16_t)i;
            candidate_choose(candidate, config);
            return KTUNE_OK;
        }
    }
    return fail(KTUNE_UNSUPPORTED, "it has no default for %s here", param->name);
}

/* A user's other configs have not been checked, and so can't stand in. */
ktune_status candidate_take_default(candidate *candidate, config *out_config)
{
    *out_config = variant_default(candidate->variant);
    candidate_choose(candidate, out_config);
    for (size_t i = 0; i < candidate->variant->param_count; i++)
        if (candidate->variant->params[i].untuned)
            TRY(take_untuned(candidate, i, out_config));
    ktune_status status = candidate_check_rules(candidate);
    if (status != KTUNE_OVER_LIMIT || candidate->kernel->path || !is_too_large(candidate))
        return status;
    for (int steps = 1; steps <= FARTHEST; steps++)
        if (find_near(candidate, out_config, 0, steps))
            return KTUNE_OK;
    candidate_choose(candidate, out_config);
    return candidate_check_rules(candidate);
}

ktune_status candidate_default(candidate *candidate, const kernel *kernel, const target *target,
                               const shape *shape, const uint8_t *alignments, entrant *out_entrant)
{
    ktune_status status = KTUNE_UNSUPPORTED;
    char reason[MAX_MESSAGE / 8] = "it has no variant for this backend";
    for (entrant next = {0}; next.variant < kernel->variant_count; next.variant++) {
        const variant *variant = &kernel->variants[next.variant];
        if (variant_vendor(variant) || variant_check_target(variant, target) != KTUNE_OK)
            continue;
        candidate_init(candidate, kernel, variant, target, shape);
        candidate_align(candidate, alignments);
        ktune_status verdict = candidate_take_default(candidate, &next.config);
        if (verdict == KTUNE_OK) {
            if (out_entrant)
                *out_entrant = next;
            return KTUNE_OK;
        }
        bool says_more = verdict != KTUNE_UNSUPPORTED || status == KTUNE_UNSUPPORTED;
        if (says_more) {
            status = verdict;
            SET_TEXT(reason, "%s", ktune_last_error());
        }
    }
    return fail(status, "%s: %s", kernel->name, reason);
}

bool usual_shape(const kernel *kernel, size_t index, shape *out_shape)
{
    static const int64_t sizes[USUAL_SHAPES][2] = {
        {1024, 1024}, {4096, 4096}, {16, 4096}, {1, 4096}};
    for (size_t i = 0; i < kernel->size_count; i++)
        out_shape->sizes[i] = kernel->sizes[i].fallback ? NOT_SET : sizes[index][i > 0];
    return shape_complete(kernel, out_shape) == KTUNE_OK;
}
