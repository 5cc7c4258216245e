#include "runtime/selection.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/pairs.h"

static bool resolve(const table_entry *entry, const kernel *kernel, choice *out_choice)
{
    const variant *variant = variant_find(kernel, entry->variant);
    *out_choice = (choice){.kernel = kernel, .variant = variant};
    return variant && variant->hash == entry->hash &&
           config_parse(variant, entry->config, &out_choice->config) &&
           shape_parse(kernel, entry->shape, &out_choice->shape) == KTUNE_OK;
}

ktune_status selection_build(const table *table, const target *target, const kernel *const *kernels,
                             selection *out_selection)
{
    *out_selection = (selection){.choices = calloc(table->count + 1, sizeof(choice))};
    if (!out_selection->choices)
        return out_of_memory();
    for (size_t i = 0; i < table->count; i++) {
        const table_entry *entry = &table->entries[i];
        if (strcmp(entry->model, target->model) != 0 ||
            strcmp(entry->backend, target->backend) != 0)
            continue;
        ktune_dtype dtype = dtype_named(entry->dtype);
        const kernel *kernel = dtype ? kernel_find(kernels, entry->kernel, dtype) : NULL;
        if (kernel && resolve(entry, kernel, &out_selection->choices[out_selection->count])) {
            out_selection->count++;
            out_selection->driver_changed |= strcmp(entry->driver, target->driver) != 0;
        } else {
            out_selection->stale_count++;
        }
    }
    return KTUNE_OK;
}

void selection_free(selection *selection)
{
    free(selection->choices);
    *selection = (struct selection){0};
}

static bool is_legal(const choice *choice, const target *target, const shape *shape,
                     const uint8_t *alignments, candidate *out_candidate)
{
    candidate_init(out_candidate, choice->kernel, choice->variant, target, shape);
    candidate_choose(out_candidate, &choice->config);
    candidate_align(out_candidate, alignments);
    return candidate_check(out_candidate) == KTUNE_OK;
}

ktune_status selection_choose(const selection *selection, const kernel *kernel,
                              const target *target, const shape *shape, const uint8_t *alignments,
                              candidate *out_candidate, config *out_config, ktune_tier *out_tier)
{
    double least = INFINITY;
    for (size_t i = 0; i < selection->count; i++) {
        const choice *choice = &selection->choices[i];
        double distance =
            choice->kernel == kernel ? shape_distance(kernel, shape, &choice->shape) : INFINITY;
        candidate nearer;
        if (distance < least && is_legal(choice, target, shape, alignments, &nearer)) {
            least = distance;
            *out_candidate = nearer;
            *out_config = choice->config;
        }
    }
    *out_tier = least == 0        ? KTUNE_TIER_EXACT
                : isfinite(least) ? KTUNE_TIER_NEAREST
                                  : KTUNE_TIER_DEFAULT;
    if (*out_tier != KTUNE_TIER_DEFAULT)
        return KTUNE_OK;
    TRY(candidate_default(out_candidate, kernel, target, shape, alignments));
    *out_config = variant_default(out_candidate->variant);
    return KTUNE_OK;
}
