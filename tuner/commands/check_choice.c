#include "tuner/commands/check_choice.h"

#include <string.h>

#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "runtime/catalog.h"
#include "tuner/support/memory.h"
#include "tuner/verify/edges.h"

enum { EXTREME_CONFIGS = 2, EXTREME_TRIES = 2000 };

bool add_if_legal(const task *task, const check_case *fresh, check_cases *cases)
{
    const placed_entrant *placed = &fresh->placed;
    uint8_t alignments[MAX_ARGS];
    candidate candidate;
    memset(alignments, placed->skew ? (int)placed->skew : FULL_ALIGNMENT, sizeof alignments);
    bool is_new = (task->variants >> placed->entrant.variant & 1) &&
                  candidate_enter(&candidate, task->kernel, task->target, &placed->shape,
                                  &placed->entrant, alignments) == KTUNE_OK;
    for (size_t i = 0; is_new && i < cases->count; i++)
        is_new = memcmp(&cases->items[i].placed, placed, sizeof *placed) != 0;
    if (is_new)
        APPEND(cases->items, cases->count, *fresh);
    return is_new;
}

static uint16_t extreme_choice(const param_spec *param, bool greatest)
{
    size_t chosen = 0;
    for (size_t i = 1; i < param->value_count; i++)
        if ((value_number(param->values[i]) >= value_number(param->values[chosen])) == greatest)
            chosen = i;
    return (uint16_t)chosen;
}

/* The longer no extreme config is legal, the more values are taken from anywhere. */
static void add_variant(const options *options, const task *task, check_case next,
                        check_cases *cases)
{
    const variant *variant = &task->kernel->variants[next.placed.entrant.variant];
    config *config = &next.placed.entrant.config;
    candidate candidate;
    candidate_init(&candidate, task->kernel, variant, task->target, &next.placed.shape);
    candidate_take_default(&candidate, config);
    add_if_legal(task, &next, cases);
    uint64_t random = options->seed;
    uint64_t wanted = options->evals == UINT64_MAX ? EXTREME_CONFIGS : options->evals - 1;
    for (uint64_t attempt = 0, added = 0; attempt < EXTREME_TRIES && added < wanted; attempt++) {
        for (size_t i = 0; i < variant->param_count; i++) {
            const param_spec *param = &variant->params[i];
            bool anywhere = random_below(&random, EXTREME_TRIES) < attempt;
            config->choices[i] = anywhere ? (uint16_t)random_below(&random, param->value_count)
                                          : extreme_choice(param, random_below(&random, 2));
        }
        added += add_if_legal(task, &next, cases);
    }
}

void choose_extremes(const options *options, const task *task, size_t skew, check_cases *cases)
{
    for (size_t i = 0; i < task->kernel->variant_count; i++)
        if (task->variants >> i & 1)
            add_variant(options, task, (check_case){{{i}, task->shape.shape, skew}}, cases);
}

/* False unless the config serves untuned shapes; then gives it, and its guards. */
static bool read_roving(const kernel *kernel, const table_section *section,
                        const table_config *config, entrant *out_entrant, guard_list *out_guards)
{
    return (config->cost || !section->headings[TABLE_DEVICE]) &&
           resolve_config(kernel, config, out_entrant) &&
           guards_parse(kernel, config->guard, out_guards);
}

void choose_from_table(const table *table, const task *task, size_t skew, check_cases *cases)
{
    for (size_t s = 0; s < table->section_count; s++) {
        const table_section *section = &table->sections[s];
        for (size_t c = 0; section_is_for(section, task->kernel) && c < section->config_count;
             c++) {
            check_case next = {{.shape = task->shape.shape, .skew = skew}};
            guard_list guards = {0};
            /* Any config of a built-in kernel is meant for any shape that its constraints allow. */
            bool serves =
                task->kernel->path
                    ? read_roving(task->kernel, section, &section->configs[c], &next.placed.entrant,
                                  &guards)
                    : resolve_config(task->kernel, &section->configs[c], &next.placed.entrant);
            if (serves && guards_admit(&guards, &task->shape.shape))
                add_if_legal(task, &next, cases);
        }
    }
}

static void add_edges(const task *task, const table_section *section, const table_config *config,
                      const shape *tuned, check_cases *cases)
{
    check_case next = {.is_derived = true};
    shape edges[MOST_EDGES];
    guard_list guards;
    if (!read_roving(task->kernel, section, config, &next.placed.entrant, &guards))
        return;
    edge_source source = edge_source_of(task->kernel, task->target, &next.placed.entrant, tuned);
    source.guards = guards;
    shape base = edge_base(&source);
    for (size_t i = 0,
                count = edge_list_further(&source, &base, edge_list(&source, &base, edges), edges);
         i < count; i++)
        if (edge_is_allowed(&source, &edges[i], &next.placed.shape))
            add_if_legal(task, &next, cases);
}

void choose_table_edges(const table *table, const task *task, check_cases *cases)
{
    for (size_t s = 0; s < table->section_count; s++) {
        const table_section *section = &table->sections[s];
        for (size_t c = 0; section_is_for(section, task->kernel) && c < section->config_count;
             c++) {
            const table_config *config = &section->configs[c];
            check_case won = {{.shape = task->shape.shape}};
            for (size_t e = section->entry_count; e-- > 0;)
                if (strcmp(section->entries[e].config_id, config->id) == 0 &&
                    resolve_config(task->kernel, config, &won.placed.entrant) &&
                    shape_parse(task->kernel, section->entries[e].shape, &won.placed.shape) ==
                        KTUNE_OK)
                    add_if_legal(task, &won, cases);
            add_edges(task, section, config, &won.placed.shape, cases);
        }
    }
}
