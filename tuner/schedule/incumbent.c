#include "tuner/schedule/incumbent.h"

#include <stdlib.h>

#include "runtime/selection.h"
#include "runtime/shipped.h"
#include "tuner/support/memory.h"

static ktune_status build_catalog(const table *own, bool with_shipped, const problem *problem,
                                  catalog *out_catalog)
{
    table shipped = {0}, both = {0};
    ktune_status status = with_shipped ? table_add_shipped(&shipped, problem->target) : KTUNE_OK;
    for (size_t i = 0; i < own->section_count; i++)
        APPEND(both.sections, both.section_count, own->sections[i]);
    for (size_t i = 0; i < shipped.section_count; i++)
        APPEND(both.sections, both.section_count, shipped.sections[i]);
    if (status == KTUNE_OK)
        status = catalog_build(&both, problem->target, (const kernel *[]){problem->kernel, NULL},
                               out_catalog);
    free(both.sections);
    table_free(&shipped);
    return status;
}

/* A kernel's problems come together, so the latest catalog is kept. */
bool find_incumbent(const table *own, bool with_shipped, const problem *problem,
                    entrant *out_entrant)
{
    static catalog latest;
    choice choice;
    if (latest.target != problem->target || latest.kernels->kernel != problem->kernel) {
        catalog_free(&latest);
        if (build_catalog(own, with_shipped, problem, &latest) != KTUNE_OK) {
            catalog_free(&latest);
            return false;
        }
    }
    if (selection_choose(&(question){latest.kernels, problem->target, &problem->shape}, &choice) !=
        KTUNE_OK)
        return false;
    *out_entrant = choice.entrant;
    return true;
}
