#include "tuner/measure/rematch.h"

#include <string.h>

#include "runtime/selection.h"
#include "runtime/shipped.h"

ktune_status rematch_open(const char *const old_and_new[2], const target *target,
                          rematch *out_rematch)
{
    for (int i = 0; i < 2; i++) {
        table table;
        TRY(table_parse("the table", old_and_new[i], &table));
        ktune_status status = table_add_shipped(&table, target);
        if (status == KTUNE_OK)
            status = catalog_build(&table, target, built_in_kernels, &out_rematch->catalogs[i]);
        table_free(&table);
        TRY(status);
    }
    return KTUNE_OK;
}

static bool takes_the_same(const kernel *a, const kernel *b)
{
    bool is_same = a->arg_count == b->arg_count;
    for (size_t i = 0; is_same && i < a->arg_count; i++) {
        const program_arg *first = &a->variants->args[i]->declared,
                          *second = &b->variants->args[i]->declared;
        is_same = first->kind == second->kind && first->type == second->type &&
                  strcmp(first->name, second->name) == 0;
    }
    return is_same;
}

static ktune_status dispatch(const catalog *catalog, const fixture *fixture,
                             candidate *out_candidate, char *out_config)
{
    const kernel *kernel = fixture->kernel;
    const catalog_kernel *own =
        catalog_find(catalog, kernel->name, kernel->dtype, kernel->path != NULL);
    const target *target = rig_target(fixture->rig);
    char text[MAX_PAIRS_TEXT];
    shape shape;
    choice choice;
    if (!own || !takes_the_same(own->kernel, kernel))
        return fail(KTUNE_INVALID, "its arguments are not those of the manifest");
    shape_format(kernel, &fixture->setting.shape, text);
    TRY(shape_parse(own->kernel, text, &shape));
    TRY(selection_choose(&(question){own, target, &shape}, &choice));
    const variant *variant = &own->kernel->variants[choice.entrant.variant];
    config_format(variant, &choice.entrant.config, text);
    text_append(out_config, MAX_NAME + MAX_PAIRS_TEXT, "%s %s", variant->name, text);
    return candidate_enter(out_candidate, own->kernel, target, &shape, &choice.entrant, NULL);
}

ktune_status rematch_run(const rematch *rematch, fixture *fixture, cache_state cache,
                         rematch_result *out_result, outcome *out_outcome)
{
    contender sides[2];
    *out_result = (rematch_result){0};
    for (int i = 1; i >= 0; i--) {
        candidate candidate;
        fixture->rig->progress->entrant = i;
        TRY_TRIAL(
            blame(dispatch(&rematch->catalogs[i], fixture, &candidate, out_result->configs[i]),
                  STEP_COMPILE, out_outcome));
        TRY_TRIAL(trial_check_candidate(fixture, &candidate, &sides[i], out_outcome));
    }
    return final_between(sides, cache, out_result, out_outcome);
}
