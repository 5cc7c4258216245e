#include "tuner/verify/selectable.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/engine/pairs.h"
#include "runtime/catalog.h"
#include "tuner/select/anywhere.h"
#include "tuner/select/cover.h"
#include "tuner/support/memory.h"
#include "tuner/verify/reach.h"

enum { MOST_TOLD = 8, LEAST_BATCH = 8 };
#define LAUNCHING_SECONDS 0.1
/* A batch that has begun may take this long, whatever is left of the budget. */
#define BATCH_SECONDS 15

typedef struct waiting_list {
    store *store;
    const problem *problem;
    double until;
    applicant *applicants;
    size_t count;
    size_t essential; /* so many of the first are checked, however late it is */
} waiting_list;

static bool enlist(waiting_list *list, const entrant *entrant, const shape *tuned)
{
    const problem *problem = list->problem;
    if (variant_vendor(&problem->kernel->variants[entrant->variant]))
        return false;
    for (size_t i = 0; i < list->count; i++)
        if (entrant_equal(&list->applicants[i].source.entrant, entrant))
            return false;
    if (find_verdict(list->store, problem, entrant) != REACH_UNKNOWN)
        return false;
    APPEND(list->applicants, list->count,
           (applicant){edge_source_of(problem->kernel, problem->target, entrant, tuned)});
    return true;
}

/* Its edges are derived from the quickest shape at which it was right. */
static void enlist_timed(waiting_list *list, const timings *timings, size_t config)
{
    const timed_shape *quickest = NULL;
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++)
        if (isfinite(timed_shape_us(shape, config)) &&
            (!quickest || shape->best_us < quickest->best_us))
            quickest = shape;
    if (quickest && !timings->configs[config].faulty)
        enlist(list, &timings->configs[config].entrant, &quickest->shape);
}

/* A user's defaults serve wherever nothing else does, with or without a verdict. */
static void enlist_defaults(waiting_list *list, const timings *timings)
{
    for (size_t i = 0; list->problem->kernel->path && i < timings->config_count; i++)
        if (entrant_is_default(timings->kernel, &timings->configs[i].entrant))
            enlist_timed(list, timings, i);
}

static void enlist_from_database(waiting_list *list, const timings *timings)
{
    cover cover = {0};
    timed_config rungs[MAX_RUNGS];
    cover_extend(timings, NULL, KT_MOST_RANKED, &cover);
    enlist_defaults(list, timings);
    for (size_t i = 0; i < cover.count; i++) {
        enlist_timed(list, timings, cover.configs[i]);
        list->essential = i == 0 ? list->count : list->essential;
    }
    /* Each further config of a built-in kernel costs compiles, and its defaults serve anywhere. */
    if (!timings->kernel->path)
        return;
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++)
        if (shape->winner.us > 0)
            enlist_timed(list, timings, shape->winner.config);

    size_t count = anywhere_ladder(&timings, 1, rungs);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < timings->config_count; c++)
            if (timings->configs[c].key == rungs[i].key)
                enlist_timed(list, timings, c);
}

/* ---- A table's own configs, as in a fresh clone ---- */

static bool is_own_section(const table_section *section, const problem *problem)
{
    const char *const *headings = section->headings;
    return section_is_for(section, problem->kernel) && headings[TABLE_DEVICE] &&
           strcmp(headings[TABLE_DEVICE], problem->target->model) == 0 &&
           strcmp(headings[TABLE_BACKEND], problem->target->backend) == 0;
}

static bool entry_problem(const problem *sibling, const table_entry *entry, const entrant *entrant,
                          problem *out_problem)
{
    listed_shape listed = {.weight = 1, .cache = sibling->cache};
    return shape_parse(sibling->kernel, entry->shape, &listed.shape) == KTUNE_OK &&
           problem_init(out_problem, sibling->kernel, sibling->target, &listed) == KTUNE_OK &&
           problem_allows(out_problem, entrant);
}

/* Only a failure is stored, since the table's times are not the database's. */
static ktune_status check_entry(store *store, const problem *sibling, worker_pool *pool,
                                problem *problem, const entrant *entrant)
{
    checker checker = {pool, problem->kernel, .seconds = LAUNCHING_SECONDS};
    suspect suspect = {*entrant};
    TRY(checker_run(&checker, &problem->shape, DEPTH_TUNED, &suspect, 1));
    if (suspect.finding != FINDING_FAILED)
        return KTUNE_OK;
    fprintf(stderr, "warning: the table's winner of %s %s on %s fails the check: %.600s\n",
            problem->kernel->name, problem->text, problem->target->backend,
            suspect.failure->detail);
    TRY(problem_register(store, problem, true, sibling));
    store_do(store, "begin");
    record_trial(store,
                 &(trial){problem, &pool->job.target, pool->host_name, entrant, suspect.failure});
    store_do(store, "commit");
    return store_status(store);
}

/* Its entries are checked once, along with the edges that give it a verdict. */
static ktune_status enlist_from_section(waiting_list *list, worker_pool *pool,
                                        const table_section *section, const table_config *config,
                                        double until)
{
    entrant entrant;
    problem problem;
    bool is_new = false;
    if (!resolve_config(list->problem->kernel, config, &entrant))
        return KTUNE_OK;
    for (int is_own = 1; is_own >= 0 && !is_new; is_own--) {
        for (const table_entry *entry = section->entries;
             entry < section->entries + section->entry_count && seconds_now() < until; entry++) {
            if ((strcmp(entry->config_id, config->id) == 0) != is_own ||
                !entry_problem(list->problem, entry, &entrant, &problem))
                continue;
            if (!is_new && !enlist(list, &entrant, &problem.shape))
                return KTUNE_OK;
            is_new = true;
            if (!is_own)
                return KTUNE_OK;
            TRY(check_entry(list->store, list->problem, pool, &problem, &entrant));
        }
    }
    return KTUNE_OK;
}

static ktune_status enlist_from_table(waiting_list *list, worker_pool *pool, const table *table,
                                      double until)
{
    for (size_t s = 0; s < table->section_count; s++) {
        const table_section *section = &table->sections[s];
        for (size_t c = 0; is_own_section(section, list->problem) && c < section->config_count; c++)
            if (list->count < LEAST_BATCH)
                TRY(enlist_from_section(list, pool, section, &section->configs[c], until));
    }
    return KTUNE_OK;
}

/* ---- Verdicts ---- */

/* With a parameter's name in place of its value, as the manifest would have it. */
static const char *as_constraints(const edge_source *source)
{
    const variant *variant = &source->kernel->variants[source->entrant.variant];
    char text[MAX_PAIRS_TEXT] = "", general[MAX_PAIRS_TEXT] = "";
    for (const kt_guard *guard = source->guards.items;
         guard < source->guards.items + source->guards.count; guard++) {
        text_append(text, sizeof text, "%s", text[0] ? " and " : "");
        guard_append_constraint(source->kernel, guard, text);
        for (size_t i = 0; guard->kind == KT_REMAINDER && !general[0] && i < variant->param_count;
             i++)
            if (value_number(variant->params[i].values[source->entrant.config.choices[i]]) ==
                (double)guard->number)
                SET_TEXT(general, ", such as '%s %% %s == %" PRId64 "'",
                         source->kernel->sizes[guard->size].name, variant->params[i].name,
                         guard->remainder);
    }
    return keep_format("only where %s; the manifest lacks a constraint%s", text, general);
}

static const char *describe_failure(const applicant *applicant)
{
    const edge_source *source = &applicant->source;
    char text[MAX_PAIRS_TEXT];
    shape complete = applicant->failed_at;
    if (!applicant->failure)
        return "";
    shape_complete(source->kernel, &complete);
    shape_format(source->kernel, &complete, text);
    return keep_format("at %s, %.600s", text, applicant->failure->detail);
}

static void tell_of(const problem *problem, const applicant *applicant, const verdict *verdict)
{
    static size_t told;
    const variant *variant = &problem->kernel->variants[applicant->source.entrant.variant];
    char config[MAX_PAIRS_TEXT];
    if (verdict->reach == REACH_ALL || told++ > MOST_TOLD)
        return;
    config_format(variant, &applicant->source.entrant.config, config);
    if (told > MOST_TOLD)
        fputs("warning: more configs fail at edge shapes; the table gives the guards of each\n",
              stderr);
    else
        fprintf(stderr, "warning: %s/%s %s on %s fails %s\n  It is selected %s.\n",
                problem->kernel->name, variant->name, config, problem->target->backend,
                verdict->detail,
                verdict->reach == REACH_NONE    ? "at no shape"
                : verdict->reach == REACH_TUNED ? "only at the shapes where it won"
                                                : as_constraints(&applicant->source));
}

static void give_verdict(store *store, const problem *problem, const applicant *applicant)
{
    const entrant *entrant = &applicant->source.entrant;
    char guards[MAX_PAIRS_TEXT] = "", config[MAX_PAIRS_TEXT];
    if (applicant->reach == REACH_GUARDED)
        guards_format(problem->kernel, &applicant->source.guards, guards);
    verdict verdict = {applicant->reach, guards, describe_failure(applicant)};
    record_verdict(store, problem, entrant, &verdict);
    tell_of(problem, applicant, &verdict);

    /* The fault may lie in the data and not in the shape, and a slow reference skips some data. */
    config_format(&problem->kernel->variants[entrant->variant], &entrant->config, config);
    if (applicant->failure && applicant->failed_on != DATA_USUAL)
        store_do(store, "doubt_winners", problem->target_id, problem->variant_ids[entrant->variant],
                 config);
}

/* A user's outputs take their scale from a tuned shape. */
static ktune_status check_batch(const waiting_list *list, worker_pool *pool, applicant *batch,
                                size_t count, double until, size_t *out_checked)
{
    checker checker = {pool, list->problem->kernel, .seconds = LAUNCHING_SECONDS,
                       .gives_up_at = fmax(list->until, seconds_now() + BATCH_SECONDS)};
    shape tuned = batch->source.tuned;
    TRY(shape_complete(checker.kernel, &tuned));
    if (checker.kernel->path)
        TRY(checker_survey(&checker, &tuned));
    TRY(reach_find(&checker, batch, count, until));
    store_do(list->store, "begin");
    for (size_t i = 0; i < count; i++) {
        if (batch[i].reach == REACH_UNKNOWN)
            continue;
        give_verdict(list->store, list->problem, &batch[i]);
        ++*out_checked;
    }
    store_do(list->store, "commit");
    return store_status(list->store);
}

/* A batch shares its fixtures and fills the cores with compiles. The essential ones wait for no
 * clock, and others join them only where that costs little. */
static ktune_status check_list(const waiting_list *list, worker_pool *pool, double until,
                               size_t *out_checked)
{
    size_t most = pool->compilers > LEAST_BATCH ? pool->compilers : LEAST_BATCH;
    bool is_cheap = list->problem->kernel->path || pool->compilers >= LEAST_BATCH;
    size_t done = list->essential;
    if (done > 0 && is_cheap && seconds_now() < until)
        done = list->count < most ? list->count : done > most ? done : most;
    if (done > 0)
        TRY(check_batch(list, pool, list->applicants, done, INFINITY, out_checked));
    for (size_t count; done < list->count && seconds_now() < until; done += count) {
        count = list->count - done < most ? list->count - done : most;
        TRY(check_batch(list, pool, list->applicants + done, count, until, out_checked));
    }
    return KTUNE_OK;
}

ktune_status check_selectable(store *store, const problem *problem, worker_pool *pool,
                              const table *table, double until, size_t *out_checked)
{
    waiting_list list = {store, problem, until};
    timings timings;
    *out_checked = 0;
    ktune_status status = timings_load(store, problem->target_id, problem->target, problem->kernel,
                                       NULL, false, &timings);
    timings.is_hopeful = true;
    if (status == KTUNE_OK && timings.shape_count > 0)
        enlist_from_database(&list, &timings);
    timings_free(&timings);
    if (status == KTUNE_OK && list.count == 0)
        status = enlist_from_table(&list, pool, table, until);
    if (status == KTUNE_OK)
        status = check_list(&list, pool, until, out_checked);
    if (status == KTUNE_OK && list.essential > 0 && *out_checked == 0)
        fprintf(stderr,
                "warning: %s on %s: the budget ran out before the check at edge shapes, so untuned "
                "shapes "
                "get the default config; run ktune again with a larger --budget\n",
                problem->kernel->name, problem->target->backend);
    free(list.applicants);
    return status;
}

ktune_status compile_edges_ahead(store *store, const problem *problem, worker_pool *pool,
                                 const timed_entrant *leaders, size_t count)
{
    enum { MOST_LEADERS = 4 };
    placed_entrant *configs = NULL;
    size_t total = 0;
    for (size_t i = 0; i < count && i < MOST_LEADERS; i++) {
        if (find_verdict(store, problem, &leaders[i].entrant) != REACH_UNKNOWN)
            continue;
        edge_source source =
            edge_source_of(problem->kernel, problem->target, &leaders[i].entrant, &problem->shape);
        shape base = edge_base(&source), edges[MOST_EDGES];
        placed_entrant next = {leaders[i].entrant};
        for (size_t e = 0, edge_count = edge_list(&source, &base, edges); e < edge_count; e++)
            if (edge_is_allowed(&source, &edges[e], &next.shape))
                APPEND(configs, total, next);
    }
    ktune_status status = worker_pool_compile_ahead(pool, problem->kernel, configs, total);
    free(configs);
    return status;
}
