#include "tuner/store/records.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "kernels/engine/candidate.h"
#include "kernels/engine/definition/definition.h"
#include "kernels/engine/pairs.h"
#include "tuner/manifest/fingerprint.h"
#include "tuner/manifest/meaning.h"
#include "tuner/manifest/parts.h"
#include "tuner/support/paths.h"

const char *const reach_names[REACH_UNKNOWN] = {"all", "guarded", "tuned", "none"};

reach reach_named(const char *name)
{
    reach reach = REACH_ALL;
    while (reach < REACH_NONE && strcmp(reach_names[reach], name) != 0)
        reach++;
    return reach;
}

ktune_status problem_init(problem *problem, const kernel *kernel, const target *target,
                          const listed_shape *shape)
{
    *problem = (struct problem){.kernel = kernel,
                                .target = target,
                                .shape = shape->shape,
                                .weight = shape->weight,
                                .cache = shape->cache};
    char text[MAX_PAIRS_TEXT];
    shape_format(kernel, &shape->shape, text);
    problem->text = keep_format("%s", text);
    candidate sizes;
    candidate_init(&sizes, kernel, &kernel->variants[0], target, &shape->shape);
    for (size_t i = 0; i < kernel->arg_count; i++) {
        const arg_spec *arg = sizes.variant->args[i];
        launch_arg sized = {0};
        if (arg_is_buffer(arg))
            TRY(candidate_arg(&sizes, arg, &sized));
    }
    if (kernel->flops)
        TRY(expr_number(kernel->flops, sizes.slots, &problem->flops));
    return expr_number(kernel->bytes, sizes.slots, &problem->bytes);
}

double guess_duration_us(const kernel *kernel, const target *target, const shape *shape)
{
    static const struct {
        double launch_us, flops_per_us, bytes_per_us;
    } usual[] = {{0.2, 2e5, 4e4}, {3, 1e8, 2e6}};
    candidate sizes;
    int kind = target->is_gpu;
    candidate_init(&sizes, kernel, kernel->variants, target, shape);
    return usual[kind].launch_us +
           fmax(candidate_number(&sizes, kernel->flops, 0) / usual[kind].flops_per_us,
                candidate_number(&sizes, kernel->bytes, 0) / usual[kind].bytes_per_us);
}

bool problem_allows(const problem *problem, const entrant *entrant)
{
    candidate candidate;
    return candidate_enter(&candidate, problem->kernel, problem->target, &problem->shape, entrant,
                           NULL) == KTUNE_OK;
}

static int64_t register_target(store *store, const target *target, bool tuning)
{
    char limits[MAX_PAIRS_TEXT] = "";
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        text_append(limits, sizeof limits, "%s%s=%" PRIu64, i ? " " : "", limit_names[i],
                    target->limits[i]);
    int64_t id = store_do(store, "add_target", target->model, target->backend, target->driver,
                          target->compiler, target->name, (int64_t)target->vendor_id,
                          (int64_t)target->device_id, target->architecture, limits);
    if (!tuning)
        return id;
    for (sqlite3_stmt *row = store_query(store, "current_target", target->model, target->backend);
         store_next(store, row);) {
        const char *now[] = {target->driver, target->compiler};
        for (int i = 0; i < 2; i++)
            if (strcmp(column_text(row, i), now[i]) != 0)
                fprintf(stderr,
                        "%s (%s): the %s has changed from '%s' to '%s', so its earlier trials are "
                        "stale\n",
                        target->device, target->backend, i ? "compiler" : "driver",
                        column_text(row, i), now[i]);
    }
    store_do(store, "use_target", id, target->model, target->backend);
    return id;
}

static bool report_changes(const kernel *kernel, const variant *variant, const char *old_parts)
{
    static const char *const parts[HASH_PARTS] = {"source", "options", "launch sizes", "arguments",
                                                  "reference"};
    char changed[MAX_NAME] = "", *next = (char *)old_parts;
    for (size_t i = 0; variant && i < HASH_PARTS; i++)
        if (strtoull(next, &next, 16) != variant->part_hashes[i])
            text_append(changed, sizeof changed, "%s%s", changed[0] ? " and " : "", parts[i]);
    if (changed[0] && kernel->path)
        fprintf(stderr, "%s/%s: its %s changed, so its earlier trials are stale\n", kernel->name,
                variant->name, changed);
    return changed[0];
}

const char *definition_text(const kernel *kernel)
{
    text text;
    definition_write(keep_begin(&text), kernel);
    return keep_end(&text);
}

static const char *hex(uint64_t hash)
{
    return keep_format("%016" PRIx64, hash);
}

static const char *parts_text(const variant *variant)
{
    const char *text = hex(variant->part_hashes[0]);
    for (size_t p = 1; p < HASH_PARTS; p++)
        text = keep_format("%s %s", text, hex(variant->part_hashes[p]));
    return text;
}

/* Only the manifest can tell what a hash of version 1 stood for, so this can't be done on opening.
 */
static void migrate_hashes(store *store, const kernel *kernel)
{
    static const char *const statements[] = {
        "rename_spaces_of_problems", "rename_spaces_of_decisions", "rename_spaces_of_searches"};
    bool has_any = false;
    for (const variant *variant = kernel->variants;
         variant < kernel->variants + kernel->variant_count; variant++)
        has_any |= store_do(store, "rename_variant", kernel->name, dtypes[kernel->dtype].name,
                            variant->name, hex(variant_hash_v1(kernel, variant)),
                            hex(variant->hash), parts_text(variant)) != 0;
    for (size_t i = 0; has_any && i < COUNT_OF(statements); i++)
        store_do(store, statements[i], hex(hash_spaces_v1(kernel)), hex(hash_spaces(kernel)));
}

static void register_variants(store *store, problem *problem)
{
    const kernel *kernel = problem->kernel;
    const char *dtype = dtypes[kernel->dtype].name;
    char whole[PATH_MAX];
    bool has_changed = false;
    moment now = store_moment();
    const char *path = kernel->path && realpath(kernel->path, whole) ? whole : kernel->path;
    if (path)
        migrate_hashes(store, kernel);
    for (sqlite3_stmt *row = store_query(store, "retire_variants", kernel->name, dtype, path,
                                         problem->target->backend);
         store_next(store, row);)
        has_changed |=
            report_changes(kernel, variant_find(kernel, column_text(row, 0)), column_text(row, 1));
    if (has_changed && !path)
        fprintf(stderr,
                "%s in %s has changed, so its earlier winners are aged, and serve until their "
                "shapes are tuned again\n",
                kernel->name, dtype);
    for (size_t i = 0; i < kernel->variant_count; i++) {
        const variant *variant = &kernel->variants[i];
        problem->variant_ids[i] = store_do(store, "add_variant", kernel->name, dtype, variant->name,
                                           hex(variant->hash), parts_text(variant), path, now.text);
    }
    if (path)
        store_do(store, "add_definition", kernel->name, dtype, path, path_from(store->path, path),
                 definition_text(kernel), now.text);
}

ktune_status problem_register(store *store, problem *problem, bool tuning,
                              const struct problem *sibling)
{
    const kernel *kernel = problem->kernel;
    bool commits = sqlite3_get_autocommit(store->database);
    if (commits)
        store_do(store, "begin");
    problem->target_id =
        sibling ? sibling->target_id : register_target(store, problem->target, tuning);
    if (sibling)
        memcpy(problem->variant_ids, sibling->variant_ids, sizeof problem->variant_ids);
    else if (tuning)
        register_variants(store, problem);
    problem->id =
        store_do(store, "add_problem", problem->target_id, kernel->name, dtypes[kernel->dtype].name,
                 problem->text, cache_state_name(problem->cache), problem->weight, problem->flops,
                 problem->bytes);
    if (commits)
        store_do(store, "commit");
    return store_status(store);
}

/* Edge shapes are derived within these, and include a user's check shapes, so a verdict does not
 * outlive them. */
static const char *rules_of(const kernel *kernel, const variant *variant)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < kernel->rule_count; i++)
        hash = hash_expr(hash, kernel, NULL, kernel->rules[i]);
    for (size_t i = 0; i < variant->constraint_count; i++)
        hash = hash_expr(hash, kernel, variant, variant->constraints[i]);
    for (size_t i = 0; kernel->path && i < kernel->check_shape_count; i++)
        hash =
            hash_bytes(hash, kernel->check_shapes[i].sizes, kernel->size_count * sizeof(int64_t));
    return hex(hash);
}

void forget_old_verdicts(store *store, const problem *problem)
{
    const kernel *kernel = problem->kernel;
    for (size_t i = 0; i < kernel->variant_count; i++)
        store_do(store, "forget_verdicts", problem->variant_ids[i], problem->target_id,
                 (int64_t)CHECKER_VERSION, rules_of(kernel, &kernel->variants[i]));
}

void record_verdict(store *store, const problem *problem, const entrant *entrant,
                    const verdict *verdict)
{
    const variant *variant = &problem->kernel->variants[entrant->variant];
    char config[MAX_PAIRS_TEXT];
    config_format(variant, &entrant->config, config);
    store_do(store, "add_verdict", problem->variant_ids[entrant->variant], config,
             problem->target_id, reach_names[verdict->reach], verdict->guard, verdict->detail,
             (int64_t)CHECKER_VERSION, rules_of(problem->kernel, variant));
    if (verdict->reach == REACH_NONE)
        store_do(store, "fail_varying_configs");
}

reach find_verdict(store *store, const problem *problem, const entrant *entrant)
{
    char config[MAX_PAIRS_TEXT];
    reach reach = REACH_UNKNOWN;
    config_format(&problem->kernel->variants[entrant->variant], &entrant->config, config);
    for (sqlite3_stmt *row =
             store_query(store, "find_verdict", problem->variant_ids[entrant->variant], config,
                         problem->target_id);
         store_next(store, row);)
        reach = reach_named(column_text(row, 0));
    return reach;
}

void record_trial(store *store, const trial *trial)
{
    const problem *problem = trial->problem;
    const entrant *entrant = trial->entrant;
    const outcome *outcome = trial->outcome;
    const target *target = trial->card;
    char config[MAX_PAIRS_TEXT], instance[2 * MAX_NAME];
    config_format(&problem->kernel->variants[entrant->variant], &entrant->config, config);
    SET_TEXT(instance, "%s", trial->host);
    for (size_t i = 0; target->is_gpu && i < UUID_SIZE; i++)
        text_append(instance, sizeof instance, "%s%02x", i ? "" : " ", target->uuid[i]);
    store_do(store, "add_trial", problem->id, problem->variant_ids[entrant->variant], config,
             trial_status_name(outcome->status), outcome->time_us, outcome->spread_us,
             (int64_t)outcome->samples, outcome->detail, target->device, instance, problem->timeout,
             (int64_t)CHECKER_VERSION);
    if (outcome->varies)
        record_verdict(
            store, problem, entrant,
            &(verdict){REACH_NONE, "", keep_format("at %s, %s", problem->text, outcome->detail)});
    else if (store_do(store, "has_varying_results", problem->variant_ids[entrant->variant], config))
        store_do(store, "fail_varying_configs");
}

void record_decision(store *store, const problem *problem, const char *spaces, uint64_t trial_count,
                     const entrant *winner, const final_result *result)
{
    double unused;
    store_do(store, "begin");
    store_do(store, "supersede_decisions", problem->id, spaces);
    store_do(store, "add_decision", problem->id, spaces, (int64_t)trial_count,
             find_trial(store, problem, winner, &unused), result->time_us, result->default_time_us);
    store_do(store, "commit");
}

ktune_status record_joules(store *store, const problem *problem, const final *final,
                           const final_result *result)
{
    store_do(store, "begin");
    for (int i = 0; i < final->count; i++)
        store_do(store, "set_joules", result->joules[i],
                 find_trial(store, problem, &final->entrants[i], &(double){0}));
    store_do(store, "commit");
    return store_status(store);
}

void use_decision(store *store, const problem *problem, const char *spaces)
{
    store_do(store, "begin");
    store_do(store, "use_spaces", problem->id, spaces);
    store_do(store, "choose_decisions", problem->id, problem->id);
    store_do(store, "commit");
}

double column_time(sqlite3_stmt *query, int column)
{
    double us = sqlite3_column_double(query, column);
    return us > 0 ? us : INFINITY;
}

int64_t find_trial(store *store, const problem *problem, const entrant *entrant,
                   double *out_time_us)
{
    char config[MAX_PAIRS_TEXT];
    config_format(&problem->kernel->variants[entrant->variant], &entrant->config, config);
    int64_t id = 0;
    *out_time_us = INFINITY;
    for (sqlite3_stmt *row = store_query(store, "find_trial", problem->id,
                                         problem->variant_ids[entrant->variant], config);
         store_next(store, row);) {
        id = sqlite3_column_int64(row, 0);
        *out_time_us = column_time(row, 1);
    }
    return id;
}

bool column_entrant(sqlite3_stmt *query, const kernel *kernel, entrant *out_entrant)
{
    /* Other tuners know nothing of variants. */
    const char *name = column_text(query, 0);
    const variant *variant =
        strcmp(name, IMPORTED) == 0 ? kernel->variants : variant_find(kernel, name);
    out_entrant->variant = variant ? (size_t)(variant - kernel->variants) : 0;
    return variant && config_parse(variant, column_text(query, 1), &out_entrant->config);
}

/* The winner may be another device's, so constraints that read the device are not applied. */
static bool is_excluded(sqlite3_stmt *winner, const problem *problem)
{
    entrant entrant;
    shape shape;
    candidate candidate;
    if (!column_entrant(winner, problem->kernel, &entrant) ||
        shape_parse(problem->kernel, column_text(winner, 2), &shape) != KTUNE_OK)
        return true;
    const variant *variant = &problem->kernel->variants[entrant.variant];
    candidate_init(&candidate, problem->kernel, variant, problem->target, &shape);
    candidate_choose(&candidate, &entrant.config);
    for (size_t i = 0; i < variant->constraint_count; i++)
        if (!variant->constraints[i]->reads_device &&
            candidate_check_rule(&candidate, i) != KTUNE_OK)
            return true;
    return false;
}

void drop_excluded_winners(store *store, const problem *problem)
{
    for (size_t i = 0; i < problem->kernel->variant_count; i++)
        for (sqlite3_stmt *row = store_query(store, "winners_of_variant", problem->variant_ids[i]);
             store_next(store, row);)
            if (is_excluded(row, problem))
                store_do(store, "drop_decision", (int64_t)sqlite3_column_int64(row, 3));
}
