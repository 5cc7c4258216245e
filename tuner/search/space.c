#include "tuner/search/space.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/engine/pairs.h"
#include "tuner/manifest/parts.h"
#include "tuner/support/memory.h"

enum { MOST_LISTED = 1 << 16, MOST_OVER_LIMIT = 1024 };

/* Applies the rules that the last parameter set has made decidable. */
static ktune_status admit(space *space, cursor *cursor, bool *out_admitted)
{
    const variant *variant = space->candidate.variant;
    *out_admitted = false;
    for (size_t rule = 0; rule < rule_count(variant); rule++) {
        if (space->rule_depths[rule] != cursor->depth)
            continue;
        ktune_status status = candidate_check_rule(&space->candidate, rule);
        if (rule >= variant->constraint_count) {
            cursor->limits[rule - variant->constraint_count] = status;
        } else if (status != KTUNE_OK) {
            cursor->removed[rule] += space->below[cursor->depth];
            return status == KTUNE_UNSUPPORTED ? KTUNE_OK : KTUNE_INVALID;
        }
    }
    *out_admitted = true;
    return KTUNE_OK;
}

/* At a config that passed every constraint. */
static ktune_status apply_limits(space *space, cursor *cursor, bool *out_admitted)
{
    for (size_t limit = 0; limit < DEVICE_RULES; limit++) {
        size_t rule = space->candidate.variant->constraint_count + limit;
        if (cursor->limits[limit] == KTUNE_OK)
            continue;
        if (cursor->limits[limit] != KTUNE_OVER_LIMIT)
            return candidate_check_rule(&space->candidate, rule);
        if (cursor == &space->survey && space->over_limit_count < MOST_OVER_LIMIT)
            APPEND(space->over_limit, space->over_limit_count, cursor->config);
        cursor->removed[rule]++;
        *out_admitted = false;
        return KTUNE_OK;
    }
    cursor->valid++;
    return KTUNE_OK;
}

/* Goes to the node's first child, or else to what follows the node. */
static void advance(space *space, cursor *cursor, bool descend)
{
    const param_spec *params = space->candidate.variant->params;
    uint16_t *choices = cursor->config.choices;
    if (descend) {
        choices[cursor->depth++] = 0;
    } else {
        while (cursor->depth > 0 &&
               ++choices[cursor->depth - 1] == params[cursor->depth - 1].value_count)
            choices[--cursor->depth] = 0;
        cursor->ended = cursor->depth == 0;
    }
    if (!cursor->ended)
        space->candidate.slots[SLOT_PARAMS + cursor->depth - 1] =
            params[cursor->depth - 1].values[choices[cursor->depth - 1]];
}

ktune_status space_next(space *space, cursor *cursor, uint64_t *steps, bool *out_found)
{
    if (space->recorded) {
        cursor->ended = cursor->valid == (double)space->listed_count;
        *out_found = !cursor->ended;
        if (*out_found)
            cursor->config = space->recorded[(size_t)cursor->valid++];
        return KTUNE_OK;
    }
    size_t leaf = space->candidate.variant->param_count;
    /* Others use the candidate between calls, but not during a survey. */
    if (cursor != &space->survey)
        candidate_choose(&space->candidate, &cursor->config);
    if (cursor->at_found && !cursor->ended)
        advance(space, cursor, false);
    cursor->at_found = *out_found = false;
    for (; !cursor->ended && *steps > 0; --*steps) {
        bool admitted;
        TRY(admit(space, cursor, &admitted));
        if (admitted && cursor->depth == leaf)
            TRY(apply_limits(space, cursor, &admitted));
        if (admitted && cursor->depth == leaf) {
            cursor->at_found = *out_found = true;
            --*steps;
            break;
        }
        advance(space, cursor, admitted);
    }
    return KTUNE_OK;
}

ktune_status space_create(const candidate *candidate, uint64_t steps, space *out_space)
{
    space *space = out_space;
    const variant *variant = candidate->variant;
    *space = (struct space){.candidate = *candidate};
    for (size_t rule = 0; rule < rule_count(variant); rule++) {
        uint64_t params = rule_params(variant, rule);
        space->rule_depths[rule] = params ? 64 - (size_t)__builtin_clzll(params) : 0;
    }
    space->below[variant->param_count] = 1;
    for (size_t depth = variant->param_count; depth-- > 0;)
        space->below[depth] = space->below[depth + 1] * (double)variant->params[depth].value_count;

    for (bool found = true; found;) {
        if (space_next(space, &space->survey, &steps, &found) != KTUNE_OK) {
            char text[MAX_PAIRS_TEXT];
            config_format(variant, &space->survey.config, text);
            return fail(KTUNE_INVALID, "%s, with %s", ktune_last_error(), text);
        }
        if (found && space->listed_count < MOST_LISTED)
            APPEND(space->listed, space->listed_count, space->survey.config);
    }
    return KTUNE_OK;
}

int config_compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(config));
}

void space_from_list(const variant *variant, const config *configs, size_t count, space *out_space)
{
    *out_space = (space){.candidate.variant = variant,
                         .survey = {.ended = true, .valid = (double)count},
                         .listed = must(calloc(count, sizeof *configs)),
                         .listed_count = count,
                         .recorded = configs};
    memcpy(out_space->listed, configs, count * sizeof *configs);
}

void space_free(space *space)
{
    free(space->listed);
    free(space->over_limit);
    space->listed = space->over_limit = NULL;
}

bool space_contains(space *space, const config *config)
{
    if (space->recorded)
        return bsearch(config, space->recorded, space->listed_count, sizeof *config,
                       config_compare);
    candidate_choose(&space->candidate, config);
    return candidate_check(&space->candidate) == KTUNE_OK;
}

void space_describe(const space *space, FILE *stream)
{
    const variant *variant = space->candidate.variant;
    const char *partial = space->survey.ended ? "" : "at least ";
    fprintf(stream, "%s%.0f of %.0f configs\n", partial, space->survey.valid, space->below[0]);
    for (size_t rule = 0; rule < rule_count(variant); rule++) {
        if (space->survey.removed[rule] == 0 && rule >= variant->constraint_count)
            continue;
        fprintf(stream, "    %s%.0f removed by %s", partial, space->survey.removed[rule],
                rule_name(variant, rule));
        if (rule == variant->constraint_count + RULE_SHARED_MEMORY)
            fprintf(stream, " of %zu bytes",
                    (size_t)space->candidate.target->limits[LIMIT_SHARED_MEMORY]);
        fputc('\n', stream);
    }
}
