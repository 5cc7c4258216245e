/* ktune check: configs against the reference at edge shapes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"
#include "runtime/shipped.h"
#include "tuner/commands/check_choice.h"
#include "tuner/commands/check_dispatch.h"
#include "tuner/commands/check_matmul.h"
#include "tuner/commands/preflight.h"
#include "tuner/export/refresh.h"
#include "tuner/manifest/input.h"
#include "tuner/support/memory.h"
#include "tuner/support/words.h"
#include "tuner/verify/checker.h"

#define LAUNCHING_SECONDS 0.02

typedef struct check {
    const options *options;
    table table;
    worker_pool pool;
    const task *task; /* the first of those that are being checked, which are of one kernel */
    score scores[MAX_VARIANTS], total;
    const device *device;
    bool has_shipped_tables;
} check;

/* What is to be run of one kernel on one target. */
typedef struct kernel_cases {
    const task *task;
    check_cases cases;
} kernel_cases;

/* A compiled kernel that is too large for the device is refused, which is no fault. */
static void note_finding(check *check, const placed_entrant *placed, const suspect *suspect)
{
    const task *task = check->task;
    const variant *variant = &task->kernel->variants[placed->entrant.variant];
    score *score = &check->scores[placed->entrant.variant];
    score->right += suspect->finding == FINDING_RIGHT;
    if (suspect->finding != FINDING_FAILED)
        return;
    score->failed += suspect->failure->status != TRIAL_OVER_LIMIT;

    char config[MAX_PAIRS_TEXT], shape[MAX_PAIRS_TEXT];
    config_format(variant, &placed->entrant.config, config);
    shape_format(task->kernel, &placed->shape, shape);
    printf("%s/%s %s at %s%s on %s: %s: %s\n", task->kernel->name, variant->name, config, shape,
           placed->skew ? ", misaligned," : "", task->target->backend,
           trial_status_name(suspect->failure->status), suspect->failure->detail);
}

static bool shares_fixtures(const check_case *a, const check_case *b)
{
    return a->is_derived == b->is_derived && a->placed.skew == b->placed.skew &&
           memcmp(&a->placed.shape, &b->placed.shape, sizeof(shape)) == 0;
}

/* Derived shapes come last, when the checker has seen one of the user's. */
static int by_fixture(const void *a, const void *b)
{
    const check_case *first = a, *second = b;
    if (first->is_derived != second->is_derived)
        return first->is_derived ? 1 : -1;
    int order = memcmp(&first->placed.shape, &second->placed.shape, sizeof(shape));
    order = order ? order : (int)first->placed.skew - (int)second->placed.skew;
    return order ? order : memcmp(&first->placed.entrant, &second->placed.entrant, sizeof(entrant));
}

/* A built-in kernel has many shapes, and its other data sets at the misaligned one. */
static depth depth_of(const kernel *kernel, const check_case *group)
{
    return group->is_derived                    ? DEPTH_EDGE
           : kernel->path || group->placed.skew ? DEPTH_COMPLETE
                                                : DEPTH_QUICK;
}

static ktune_status run_group(check *check, checker *checker, const check_case *group, size_t count)
{
    suspect *suspects = must(calloc(count, sizeof *suspects));
    for (size_t i = 0; i < count; i++)
        suspects[i].entrant = group[i].placed.entrant;
    checker->skew = group->placed.skew;
    ktune_status status = checker_run(checker, &group->placed.shape,
                                      depth_of(checker->kernel, group), suspects, count);
    for (size_t i = 0; status == KTUNE_OK && i < count; i++)
        note_finding(check, &group[i].placed, &suspects[i]);
    free(suspects);
    return status;
}

static ktune_status run_cases(check *check, const check_cases *cases)
{
    const kernel *kernel = check->task->kernel;
    checker checker = {&check->pool, kernel, .seconds = LAUNCHING_SECONDS};
    if (cases->count == 0)
        return KTUNE_OK;
    qsort(cases->items, cases->count, sizeof *cases->items, by_fixture);

    for (size_t first = 0, end; first < cases->count; first = end) {
        for (end = first + 1;
             end < cases->count && shares_fixtures(&cases->items[first], &cases->items[end]);)
            end++;
        TRY(run_group(check, &checker, &cases->items[first], end - first));
    }
    return KTUNE_OK;
}

static void report_kernel(check *check)
{
    const task *task = check->task;
    for (size_t i = 0; i < task->kernel->variant_count; i++) {
        score *score = &check->scores[i];
        bool is_told =
            check->options->table ? score->right + score->failed > 0 : task->variants >> i & 1;
        if (is_told && (!check->options->quick || check->options->all))
            printf("%s (%s) %s/%s in %s: %zu right, %zu failed\n", task->target->device,
                   task->target->backend, task->kernel->name, task->kernel->variants[i].name,
                   dtypes[task->kernel->dtype].name, score->right, score->failed);
        check->total.right += score->right;
        check->total.failed += score->failed;
        *score = (struct score){0};
    }
    fflush(stdout);
}

static void choose(const check *check, const task *task, size_t skew, check_cases *cases)
{
    if (check->options->table)
        choose_from_table(&check->table, task, skew, cases);
    else
        choose_extremes(check->options, task, skew, cases);
}

static check_cases choose_all(check *check, const task *tasks, size_t count)
{
    const options *options = check->options;
    const kernel *kernel = tasks->kernel;
    check_cases cases = {0};
    if (options->quick && !kernel->path) {
        check->total.failed += choose_dispatched(&check->table, tasks, count, &cases);
        if (options->all)
            choose_other_variants(tasks, count, &cases);
        return cases;
    }
    for (size_t i = 0; i < count; i++)
        choose(check, &tasks[i], 0, &cases);
    if (!kernel->path)
        choose(check, &tasks[count - 1], max_u64(dtypes[kernel->dtype].size, 4), &cases);
    else if (options->table && !options->shape_count && !options->shapes_file)
        choose_table_edges(&check->table, tasks, &cases);
    return cases;
}

static ktune_status start_compiles(check *check, const kernel_cases *next)
{
    placed_entrant *configs = must(calloc(next->cases.count + 1, sizeof *configs));
    for (size_t i = 0; i < next->cases.count; i++)
        configs[i] = next->cases.items[i].placed;
    ktune_status status =
        worker_pool_start_compiles(&check->pool, next->task->kernel, configs, next->cases.count);
    free(configs);
    return status;
}

/* Everything is compiled first, which keeps all cores busy. */
static ktune_status check_target(check *check, const task *tasks, size_t count)
{
    kernel_cases *all = NULL;
    size_t kernels = 0;
    ktune_status status = KTUNE_OK;
    for (size_t first = 0, end; status == KTUNE_OK && first < count && !interrupted();
         first = end) {
        for (end = first + 1; end < count && tasks[end].kernel == tasks[first].kernel;)
            end++;
        APPEND(all, kernels,
               ((kernel_cases){&tasks[first], choose_all(check, &tasks[first], end - first)}));
        status = start_compiles(check, &all[kernels - 1]);
    }
    worker_pool_await_compiles(&check->pool);
    for (size_t i = 0; i < kernels; i++) {
        check->task = all[i].task;
        if (status == KTUNE_OK && !interrupted() &&
            (status = run_cases(check, &all[i].cases)) == KTUNE_OK)
            report_kernel(check);
        free(all[i].cases.items);
    }
    free(all);
    return status;
}

/* A backend that breaks down is one more finding of a quick check. */
static void report_target(check *check, const target *target, score before, ktune_status status)
{
    if (status != KTUNE_OK && !interrupted())
        printf("%s broke down: %s\n", target->backend, ktune_last_error());
    check->total.failed += status != KTUNE_OK;
    printf("%s (%s; %s; %s): %zu right, %zu failed\n", target->backend, target->name,
           target->driver, target->compiler, check->total.right - before.right,
           check->total.failed - before.failed);
    fflush(stdout);
}

static ktune_status check_task_list(check *check, const options *options,
                                    const task_list *task_list)
{
    const task *tasks = task_list->tasks;
    TRY(preflight(options, task_list));
    check->device = task_list->device;
    if (options->quick && !options->file && !check->has_shipped_tables) {
        check->has_shipped_tables = true;
        TRY(table_add_shipped(&check->table, tasks->target));
    }
    for (size_t first = 0, end; first < task_list->count && !interrupted(); first = end) {
        for (end = first + 1; end < task_list->count && !task_list_starts_target(task_list, end);)
            end++;
        score before = check->total;
        worker_pool_stop(&check->pool);
        worker_pool_init(&check->pool, tasks[first].target, task_list->host, options->jobs,
                         options->timeout);
        ktune_status status = check_target(check, &tasks[first], end - first);
        if (options->quick)
            report_target(check, tasks[first].target, before, status);
        else
            TRY(status);
    }
    for (size_t i = 0; backends[i] && !options->backends && !options->table; i++)
        if (task_list->machine->missing[i][0])
            printf("%s: skipped: %s\n", backends[i]->name, task_list->machine->missing[i]);
    return KTUNE_OK;
}

static ktune_status check_kernels(check *check, const options *options)
{
    task_list task_list;
    ktune_status status = task_list_make(options, true, &task_list);
    if (status == KTUNE_OK)
        status = check_task_list(check, options, &task_list);
    worker_pool_stop(&check->pool);
    task_list_free(&task_list);
    return status;
}

/* The table has a kernel's source, but only its manifest has the reference and the data. */
static ktune_status check_definition(check *check, const table_definition *definition)
{
    options options = *check->options;
    score before = check->total;
    options.kernels = NULL;
    options.file = definition->manifest;
    if (!options.file || !input_find(options.file))
        return fail(
            KTUNE_INVALID, "%s can't be checked without its manifest%s%s; give that as FILE",
            definition->kernel, options.file ? ": " : "", options.file ? ktune_last_error() : "");
    if (check_kernels(check, &options) != KTUNE_OK && !interrupted()) {
        bool is_elsewhere = strstr(ktune_last_error(), NOTHING_CAN_RUN);
        printf("%s: %s: %s\n", definition->kernel, is_elsewhere ? "skipped" : "failed",
               ktune_last_error());
        check->total.failed += !is_elsewhere;
    } else if (memcmp(&before, &check->total, sizeof before) == 0) {
        printf("%s: skipped: the table has no config of it as it is now\n", definition->kernel);
    }
    return KTUNE_OK;
}

static ktune_status check_table(check *check)
{
    const table *table = &check->table;
    options options = *check->options;
    const char *built_in = NULL;
    bool has_any = false;
    for (size_t i = 0; i < table->definition_count; i++) {
        if (is_listed(table->definitions[i].kernel, options.kernels)) {
            has_any = true;
            TRY(check_definition(check, &table->definitions[i]));
        }
    }
    for (size_t i = 0; i < table->section_count; i++) {
        const char *name = table->sections[i].headings[TABLE_KERNEL];
        if (kernel_find(built_in_kernels, name, 0) && is_listed(name, options.kernels) &&
            !(built_in && is_listed(name, built_in)))
            built_in = built_in ? keep_format("%s,%s", built_in, name) : name;
    }
    if (options.quick && (built_in || !options.kernels))
        return check_kernels(check, &options);
    if (!built_in)
        return has_any ? KTUNE_OK
                       : fail(KTUNE_INVALID, "%s has none of those kernels", options.table);
    options.kernels = built_in;
    return check_kernels(check, &options);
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

static void give_verdict(const check *check)
{
    const target *first = check->device->targets;
    const score *total = &check->total;
    if (total->failed)
        print_device(check->device);
    printf("ktune %s on %s (%s): ", ktune_version(), first->device, first->model);
    if (total->failed || !total->right)
        printf("FAULTY: %zu of %zu checks failed; please report all of the above\n", total->failed,
               total->failed + total->right);
    else
        printf("all is well, in %zu checks\n", total->right);
}

static ktune_status run_checks(check *check)
{
    options options = *check->options;
    const score *total = &check->total;
    if (options.table && table_open(options.table, &check->table) != KTUNE_OK)
        return KTUNE_INVALID;
    if (options.kernels && !options.file)
        options.kernels = without_matmul(options.kernels);
    if (options.table && !options.file)
        TRY(check_table(check));
    else if (options.kernels || !check->options->kernels)
        TRY(check_kernels(check, &options));
    TRY(options.quick ? KTUNE_OK : check_matmul(check->options, &check->total));
    if (options.quick && check->device && !interrupted())
        give_verdict(check);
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
    table_free(&check.table);
    return status;
}
