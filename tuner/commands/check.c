/* ktune check: configs against the reference at edge shapes. */
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "kernels/pairs.h"
#include "tuner/commands/check_matmul.h"
#include "tuner/commands/preflight.h"
#include "tuner/select/listed.h"
#include "tuner/support/words.h"
#include "tuner/worker/crew.h"

enum { EXTREME_CONFIGS = 2, EXTREME_TRIES = 2000 };

typedef struct check {
    const options *options;
    agenda agenda;
    table table;
    crew crew;
    const task *task;
    entrant *entrants;
    size_t count, next;
    size_t passed[MAX_VARIANTS], failed[MAX_VARIANTS];
    score total;
} check;

static bool add_if_legal(check *check, const entrant *entrant)
{
    const task *task = check->task;
    uint8_t alignments[MAX_ARGS];
    candidate candidate;
    for (size_t i = 0; i < MAX_ARGS; i++)
        alignments[i] = check->crew.job.skew ? (uint8_t)check->crew.job.skew : FULL_ALIGNMENT;
    bool fresh = (task->variants >> entrant->variant & 1) &&
                 candidate_enter(&candidate, task->kernel, task->target, &task->shape.shape,
                                 entrant, alignments) == KTUNE_OK;
    for (size_t i = 0; i < check->count; i++)
        fresh &= !entrant_equal(&check->entrants[i], entrant);
    if (fresh)
        APPEND(check->entrants, check->count, *entrant);
    return fresh;
}

static uint16_t extreme_choice(const param_spec *param, bool greatest)
{
    size_t chosen = 0;
    for (size_t i = 1; i < param->value_count; i++)
        if ((value_number(param->values[i]) >= value_number(param->values[chosen])) == greatest)
            chosen = i;
    return (uint16_t)chosen;
}

/* The default, and configs whose values are at the ends of their lists. The longer none of those
 * is legal, the more values are taken from anywhere. */
static void add_variant(check *check, size_t index)
{
    const variant *variant = &check->task->kernel->variants[index];
    entrant entrant = {index, variant_default(variant)};
    add_if_legal(check, &entrant);
    uint64_t random = check->options->seed, evals = check->options->evals;
    uint64_t wanted = evals == UINT64_MAX ? EXTREME_CONFIGS : evals - 1;
    for (uint64_t attempt = 0, added = 0; attempt < EXTREME_TRIES && added < wanted; attempt++) {
        for (size_t i = 0; i < variant->param_count; i++) {
            const param_spec *param = &variant->params[i];
            bool anywhere = random_below(&random, EXTREME_TRIES) < attempt;
            entrant.config.choices[i] = anywhere
                                            ? (uint16_t)random_below(&random, param->value_count)
                                            : extreme_choice(param, random_below(&random, 2));
        }
        added += add_if_legal(check, &entrant);
    }
}

static void add_table_configs(check *check)
{
    size_t count;
    entrant *listed = listed_configs(&check->table, check->task->kernel, &count);
    for (size_t i = 0; i < count; i++)
        add_if_legal(check, &listed[i]);
    free(listed);
}

static ktune_status next_config(void *state, entrant *out_entrant, bool *out_found)
{
    check *check = state;
    *out_found = check->next < check->count;
    if (*out_found)
        *out_entrant = check->entrants[check->next++];
    return KTUNE_OK;
}

/* A compiled kernel that is too large for the device is refused, which is no fault. */
static ktune_status finish_check(void *state, const entrant *entrant, const outcome *outcome)
{
    check *check = state;
    const task *task = check->task;
    const variant *variant = &task->kernel->variants[entrant->variant];
    check->passed[entrant->variant] += outcome->status == TRIAL_OK;
    if (outcome->status == TRIAL_OK)
        return KTUNE_OK;
    check->failed[entrant->variant] += outcome->status != TRIAL_OVER_LIMIT;
    char config[MAX_PAIRS_TEXT], shape[MAX_PAIRS_TEXT];
    config_format(variant, &entrant->config, config);
    shape_format(task->kernel, &task->shape.shape, shape);
    printf("%s/%s %s at %s%s on %s: %s: %s\n", task->kernel->name, variant->name, config, shape,
           check->crew.job.skew ? ", misaligned," : "", task->target->backend,
           trial_status_name(outcome->status), outcome->detail);
    return KTUNE_OK;
}

static ktune_status check_task(check *check, size_t skew)
{
    job *job = &check->crew.job;
    job_set_kernel(job, check->task->kernel);
    job->kind = JOB_CHECK;
    job->shape = check->task->shape.shape;
    job->skew = skew;
    check->count = check->next = 0;
    if (check->options->table)
        add_table_configs(check);
    for (size_t i = 0; !check->options->table && i < check->task->kernel->variant_count; i++)
        add_variant(check, i);
    return crew_run(&check->crew, &(feed){check, next_config, finish_check, NULL});
}

static void report_kernel(check *check)
{
    const task *task = check->task;
    for (size_t i = 0; i < task->kernel->variant_count; i++) {
        if (task->variants >> i & 1)
            printf("%s (%s) %s/%s in %s: %zu right, %zu failed\n", task->target->device,
                   task->target->backend, task->kernel->name, task->kernel->variants[i].name,
                   dtypes[task->kernel->dtype].name, check->passed[i], check->failed[i]);
        check->total.right += check->passed[i];
        check->total.failed += check->failed[i];
        check->passed[i] = check->failed[i] = 0;
    }
    fflush(stdout);
}

static ktune_status check_kernels(check *check, const options *options)
{
    const agenda *agenda = &check->agenda;
    TRY(agenda_make(options, true, &check->agenda));
    TRY(preflight(options, agenda));
    for (size_t i = 0; i < agenda->count && !interrupted(); i++) {
        const task *task = check->task = &agenda->tasks[i];
        if (agenda_starts_target(agenda, i)) {
            crew_stop(&check->crew);
            crew_init(&check->crew, task->target, agenda->host, options->jobs, options->timeout);
        }
        TRY(check_task(check, 0));
        if (i + 1 < agenda->count && !agenda_starts_target(agenda, i + 1) &&
            task[1].kernel == task->kernel)
            continue;
        if (!task->kernel->path)
            TRY(check_task(check, max_u64(dtypes[task->kernel->dtype].size, 4)));
        report_kernel(check);
    }
    crew_stop(&check->crew);
    for (size_t i = 0; backends[i] && !options->backends; i++)
        if (agenda->machine->missing[i][0])
            printf("%s: skipped: %s\n", backends[i]->name, agenda->machine->missing[i]);
    return KTUNE_OK;
}

/* NULL if the list names nothing else. */
static const char *without_matmul(const char *list)
{
    const char *rest = NULL;
    for (const char *name; (name = next_listed(&list));)
        if (strcmp(name, "matmul") != 0)
            rest = rest ? keep_format("%s,%s", rest, name) : name;
    return rest;
}

static ktune_status run_checks(check *check)
{
    options options = *check->options;
    const score *total = &check->total;
    if (options.table && table_read(options.table, &check->table) != KTUNE_OK)
        return KTUNE_INVALID;
    if (options.kernels && !options.file)
        options.kernels = without_matmul(options.kernels);
    if (options.kernels || !check->options->kernels)
        TRY(check_kernels(check, &options));
    TRY(check_matmul(check->options, &check->total));
    if (total->failed)
        return fail(KTUNE_DRIVER_ERROR, "%zu of %zu checks failed", total->failed,
                    total->failed + total->right);
    return total->right ? KTUNE_OK
                        : fail(KTUNE_UNSUPPORTED, "there was no config to check on this device");
}

ktune_status command_check(const options *options)
{
    static check check;
    check.options = options;
    ktune_status status = run_checks(&check);
    crew_stop(&check.crew);
    table_free(&check.table);
    agenda_free(&check.agenda);
    free(check.entrants);
    return status;
}
