#include "tuner/export/tabulate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/engine/definition/definition.h"
#include "runtime/catalog.h"
#include "tuner/manifest/input.h"
#include "tuner/select/anywhere.h"
#include "tuner/select/fit.h"
#include "tuner/store/records.h"
#include "tuner/support/words.h"

/* The columns of table_sections. */
enum {
    TARGET_ID,
    MODEL,
    BACKEND,
    DRIVER,
    NAME,
    VENDOR_ID,
    DEVICE_ID,
    ARCHITECTURE,
    LIMITS,
    KERNEL,
    DTYPE
};

typedef struct tabulating {
    store *store;
    table *table;
    size_t most_configs;
    arena arena;
    const kernel **kernels; /* the users', and then the built-in ones */
    timings *all;
    size_t kernel_count, timings_count;
} tabulating;

static ktune_status add_definitions(tabulating *job, const char *kernels)
{
    ktune_status status = KTUNE_OK;
    for (sqlite3_stmt *row = store_query(job->store, "table_definitions");
         store_next(job->store, row);) {
        table_definition definition = {
            keep_format("%s", column_text(row, 0)), keep_format("%s", column_text(row, 1)),
            input_path(job->store->path, keep_format("%s", column_text(row, 2))),
            keep_format("%s", column_text(row, 3))};
        if (status != KTUNE_OK || !is_listed(definition.kernel, kernels))
            continue;
        kernel *kernel = keep(1, sizeof *kernel);
        *kernel = (struct kernel){
            .name = definition.kernel, .path = "", .dtype = dtype_named(definition.dtype)};
        status = definition_read(definition.body, &job->arena, kernel);
        APPEND(job->table->definitions, job->table->definition_count, definition);
        APPEND(job->kernels, job->kernel_count, kernel);
    }
    for (const kernel *const *kernel = built_in_kernels; *kernel; kernel++)
        APPEND(job->kernels, job->kernel_count, *kernel);
    return status;
}

static const target *target_of_row(sqlite3_stmt *row)
{
    target *target = keep(1, sizeof *target);
    SET_TEXT(target->model, "%s", column_text(row, MODEL));
    SET_TEXT(target->backend, "%s", column_text(row, BACKEND));
    target->features = UINT32_MAX; /* what has been timed had the features that it needs */
    limits_parse(column_text(row, LIMITS), target->limits);
    return target;
}

static table_section section_of_row(sqlite3_stmt *row, const target *target)
{
    static const int columns[][2] = {{TABLE_DEVICE, MODEL},    {TABLE_ARCHITECTURE, ARCHITECTURE},
                                     {TABLE_BACKEND, BACKEND}, {TABLE_NAME, NAME},
                                     {TABLE_DRIVER, DRIVER},   {TABLE_KERNEL, KERNEL},
                                     {TABLE_DTYPE, DTYPE}};
    table_section section = {0};
    const char **headings = section.headings;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        headings[columns[i][0]] = keep_format("%s", column_text(row, columns[i][1]));
    headings[TABLE_VENDOR_ID] = keep_format("0x%x", sqlite3_column_int(row, VENDOR_ID));
    headings[TABLE_DEVICE_ID] = keep_format("0x%x", sqlite3_column_int(row, DEVICE_ID));
    headings[TABLE_COMPUTE_UNITS] = keep_format("%" PRIu64, target->limits[LIMIT_COMPUTE_UNITS]);
    return section;
}

static const char *add_config(table_section *section, const kernel *kernel,
                              const timed_config *config, const char *cost)
{
    const variant *variant = &kernel->variants[config->entrant.variant];
    const char *id = keep_format("%08" PRIx32, (uint32_t)config->key);
    for (size_t i = 0; i < section->config_count; i++)
        if (strcmp(section->configs[i].id, id) == 0)
            return id;
    APPEND(section->configs, section->config_count,
           (table_config){id, keep_format("%s", variant->name), config->text, config->hash, cost,
                          config->guard});
    return id;
}

static const char *format_cost(const float cost[KT_COST_SIZE])
{
    text text;
    FILE *stream = keep_begin(&text);
    size_t count = KT_COST_SIZE;
    while (count > 1 && cost[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "%s%.4g", i ? " " : "", cost[i]);
    return keep_end(&text);
}

static const char *format_shorts(const char *before, const short *numbers, int count)
{
    for (int i = 0; i < count && numbers[i] != KT_NO_CONFIG; i++)
        before = keep_format("%s%s%d", before, before[0] ? " " : "", numbers[i]);
    return before;
}

static void add_anchors(const fitted_rule *fitted, table_section *section)
{
    const kt_rule *rule = &fitted->rule;

    for (int i = 0; i < rule->anchor_count; i++) {
        const char *position = format_shorts("", fitted->anchors[i], rule->axis_count);
        APPEND(section->anchors, section->anchor_count,
               format_shorts(keep_format("%s%s", position, position[0] ? " " : ""),
                             fitted->anchors[i] + KT_AXES, KT_NAMED));
    }
}

/* The winner, or where there is no room for it, the fastest of the rule's. */
static timing entry_at(const timed_shape *shape, const cover *cover, bool has_room)
{
    timing best = {0, INFINITY};
    for (size_t i = 0; i < cover->count; i++) {
        double us = timed_shape_us(shape, cover->configs[i]);
        has_room |= cover->configs[i] == shape->winner.config;
        best = us < best.us ? (timing){cover->configs[i], us} : best;
    }
    return has_room ? shape->winner : best;
}

/* Any other wrong config is simply left out. With no guard, the default serves nowhere. */
static void add_if_default(table_section *section, const kernel *kernel, const timed_config *config,
                           const char *guard)
{
    const variant *variant = &kernel->variants[config->entrant.variant];
    bool is_new = entrant_is_default(kernel, &config->entrant);
    for (size_t i = 0; i < section->wrong_count; i++)
        is_new &= strcmp(section->wrong[i].variant, variant->name) != 0;
    if (is_new)
        APPEND(section->wrong, section->wrong_count,
               (table_config){NULL, keep_format("%s", variant->name), config->text, variant->hash,
                              NULL, guard});
}

static void add_wrong_defaults(const timings *timings, table_section *section)
{
    for (const timed_config *config = timings->configs;
         config < timings->configs + timings->config_count; config++)
        if (config->wrong || config->guard)
            add_if_default(section, timings->kernel, config, config->wrong ? NULL : config->guard);
}

/* Of the winners' speed, as a geometric mean. It tells how far from them the default takes over. */
static const char *untuned_share(const timings *timings)
{
    double log_sum = 0, count = 0;
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++) {
        log_sum += shape->default_us > 0 ? log(shape->winner.us / shape->default_us) : 0;
        count += shape->default_us > 0;
    }
    return count > 0 && !timings->kernel->path ? keep_format("%.3f", exp(log_sum / count)) : NULL;
}

static void fill_section(const tabulating *job, const timings *timings, table_section *section)
{
    static fitted_rule rule;
    rule_score score;
    rule_fit(timings, job->most_configs, &rule, &score);
    section->headings[TABLE_AXES] =
        rule.rule.axis_count ? format_shorts("", rule.rule.axes, rule.rule.axis_count) : NULL;
    section->headings[TABLE_UNTUNED] = untuned_share(timings);
    if (score.mean > 0)
        section->headings[TABLE_HELD_OUT] = keep_format("%.3f %.3f", score.mean, score.worst);
    for (size_t i = 0; i < rule.cover.count; i++)
        add_config(section, timings->kernel, &timings->configs[rule.cover.configs[i]],
                   format_cost(rule.costs[i]));
    add_anchors(&rule, section);
    add_wrong_defaults(timings, section);
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++) {
        timing entry = entry_at(shape, &rule.cover, section->config_count < job->most_configs);
        if (shape->winner.us > 0 && isfinite(entry.us))
            APPEND(section->entries, section->entry_count,
                   (table_entry){
                       add_config(section, timings->kernel, &timings->configs[entry.config], NULL),
                       keep_format("%.3g", entry.us), shape->text});
    }
}

/* Several manifests may have one name, if each is for other backends. */
static ktune_status add_section(tabulating *job, sqlite3_stmt *row)
{
    const target *target = target_of_row(row);
    table_section section = section_of_row(row, target);
    const char *name = section.headings[TABLE_KERNEL], *dtype = section.headings[TABLE_DTYPE];
    for (size_t i = 0; i < job->kernel_count; i++) {
        const kernel *kernel = job->kernels[i];
        timings timings;
        if (strcmp(kernel->name, name) != 0 || kernel->dtype != dtype_named(dtype))
            continue;
        ktune_status status = timings_load(job->store, sqlite3_column_int64(row, TARGET_ID), target,
                                           kernel, NULL, true, &timings);
        if (status == KTUNE_OK && timings.shape_count > 0) {
            APPEND(job->table->sections, job->table->section_count, section);
            APPEND(job->all, job->timings_count, timings);
            return KTUNE_OK;
        }
        timings_free(&timings);
        TRY(status);
    }
    fprintf(stderr,
            "warning: %s in %s has changed since it was tuned on %s (%s), and is left out\n", name,
            dtype, target->model, target->backend);
    return KTUNE_OK;
}

static bool belong_together(const timings *a, const timings *b)
{
    return a->kernel == b->kernel && strcmp(a->target->backend, b->target->backend) == 0;
}

static void add_anywhere(tabulating *job, const timings *first)
{
    const timings **group = keep(job->timings_count, sizeof *group);
    timed_config rungs[MAX_RUNGS];
    size_t count = 0;
    for (const timings *other = job->all; other < job->all + job->timings_count; other++)
        if (belong_together(first, other))
            group[count++] = other;
    if (count == 0 || group[0] != first)
        return;
    table_section section = {.headings = {[TABLE_BACKEND] = first->target->backend,
                                          [TABLE_KERNEL] = first->kernel->name,
                                          [TABLE_DTYPE] = dtypes[first->kernel->dtype].name}};
    for (size_t i = 0, rung_count = anywhere_ladder(group, count, rungs); i < rung_count; i++)
        add_config(&section, first->kernel, &rungs[i], NULL);
    for (size_t i = 0; i < count; i++)
        for (const timed_config *config = group[i]->configs;
             config < group[i]->configs + group[i]->config_count; config++)
            if (config->guard)
                add_if_default(&section, first->kernel, config,
                               guards_everywhere(group, count, config->key));
    APPEND(job->table->sections, job->table->section_count, section);
}

ktune_status table_from_store(store *store, const char *kernels, size_t most_configs,
                              table *out_table)
{
    tabulating job = {store, out_table, most_configs};
    *out_table = (table){0};
    ktune_status status = add_definitions(&job, kernels);
    for (sqlite3_stmt *row = store_query(store, "table_sections"); store_next(store, row);)
        if (status == KTUNE_OK && is_listed(column_text(row, KERNEL), kernels))
            status = add_section(&job, row);
    for (size_t i = 0; i < job.timings_count; i++) {
        for (size_t j = 0; j < job.timings_count; j++)
            if (job.all[i].kernel == job.all[j].kernel)
                timings_distrust(&job.all[i], &job.all[j]);
        fill_section(&job, &job.all[i], &out_table->sections[i]);
    }
    for (size_t i = 0; i < job.timings_count; i++)
        add_anywhere(&job, &job.all[i]);
    for (size_t i = 0; i < job.timings_count; i++)
        timings_free(&job.all[i]);
    free(job.all);
    free(job.kernels);
    arena_free(&job.arena);
    return status == KTUNE_OK ? store_status(store) : status;
}

/* A cover's first configs are a cover too. */
static void keep_first_configs(table_section *section, size_t count)
{
    size_t kept = 0;
    section->config_count = count;
    section->headings[TABLE_HELD_OUT] = NULL;
    for (size_t e = 0; e < section->entry_count; e++) {
        for (size_t c = 0; c < count; c++) {
            if (strcmp(section->entries[e].config_id, section->configs[c].id) == 0) {
                section->entries[kept++] = section->entries[e];
                break;
            }
        }
    }
    section->entry_count = kept;
}

void table_narrow(table *table, const char *kernels, size_t most_configs)
{
    size_t definitions = 0, sections = 0;
    for (size_t i = 0; i < table->definition_count; i++)
        if (is_listed(table->definitions[i].kernel, kernels))
            table->definitions[definitions++] = table->definitions[i];
    for (size_t i = 0; i < table->section_count; i++) {
        table_section *section = &table->sections[i];
        if (section->headings[TABLE_DEVICE] && section->config_count > most_configs)
            keep_first_configs(section, most_configs);
        if (is_listed(section->headings[TABLE_KERNEL], kernels))
            table->sections[sections++] = *section;
        else
            table_section_free(section);
    }
    table->definition_count = definitions;
    table->section_count = sections;
}

void table_report_rules(const table *table, FILE *stream)
{
    for (size_t i = 0; i < table->section_count; i++) {
        const table_section *section = &table->sections[i];
        const char *const *headings = section->headings;
        char *rest;
        if (!headings[TABLE_HELD_OUT] || !headings[TABLE_DEVICE])
            continue;
        double mean = parse_real(headings[TABLE_HELD_OUT], &rest), worst = parse_real(rest, NULL);
        fprintf(stream,
                "%s in %s on %s (%s): %zu configs for %zu shapes; on held-out shapes the rule gets "
                "%.3f of the best speed, and at worst %.3f\n",
                headings[TABLE_KERNEL], headings[TABLE_DTYPE], headings[TABLE_DEVICE],
                headings[TABLE_BACKEND], section->config_count, section->entry_count, mean, worst);
    }
}
