#include "tuner/commands/preflight.h"

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "tuner/measure/fixture.h"
#include "tuner/store/records.h"
#include "tuner/verify/checker.h"
#include "tuner/worker/worker.h"

enum { QUICK_STEPS = 1 << 20, DRY_RUN_STEPS = 1 << 26 };
/* Of more shapes, a sample shows a mistake in the manifest. Any other fails in its turn. */
enum { MOST_CHECKED = 256 };

/* Describes each of a task's spaces, and says whether its constraints leave any config. */
static ktune_status survey(const task *task, uint64_t steps, FILE *stream, bool *out_any)
{
    problem problem;
    if (problem_init(&problem, task->kernel, task->target, &task->shape) != KTUNE_OK)
        return KTUNE_INVALID;
    *out_any = false;
    for (size_t i = 0; i < task->kernel->variant_count; i++) {
        if (!(task->variants >> i & 1))
            continue;
        candidate candidate;
        space space;
        candidate_init(&candidate, task->kernel, &task->kernel->variants[i], task->target,
                       &task->shape.shape);
        ktune_status status = space_create(&candidate, steps, &space);
        if (status == KTUNE_OK) {
            fprintf(stream, "%s/%s %s", task->kernel->name, candidate.variant->name, problem.text);
            if (task->target->device[0])
                fprintf(stream, " on %s (%s)", task->target->device, task->target->backend);
            fputs(": ", stream);
            space_describe(&space, stream);
        }
        *out_any |= !space.survey.ended || space.listed_count > 0 || space.over_limit_count > 0;
        space_free(&space);
        TRY(status);
    }
    return KTUNE_OK;
}

static ktune_status check_spaces(const task *task, uint64_t steps, bool print)
{
    text report;
    bool any = false;
    TRY(text_begin(&report));
    ktune_status status = survey(task, steps, report.stream, &any);
    TRY(text_end(&report, &report.contents));
    if (status == KTUNE_OK && !any)
        status = fail(KTUNE_INVALID, "%s: the constraints leave no config\n%.*s",
                      task->kernel->path ? task->kernel->path : task->kernel->name,
                      (int)report.contents.size - 1, report.contents.data);
    else if (print)
        fputs(report.contents.data, stdout);
    blob_free(&report.contents);
    return status;
}

/* A file is read whole. Of an expression, the first elements show most mistakes. */
static ktune_status check_fill(candidate *sizes, operand operand, const fill_spec *fill)
{
    enum { SAMPLE = 64 };
    blob contents;
    if (!fill_is_given(fill))
        return KTUNE_OK;
    if (fill->file && operand.bytes > 8 * MAX_DATA_BYTES)
        return fail(KTUNE_INVALID, "%s is too small for '%s'", fill->file,
                    operand.spec->declared.name);
    operand.count = fill->file ? operand.count : min_u64(operand.count, SAMPLE);
    TRY(blob_allocate(operand.count * dtypes[operand.type].size, &contents));
    ktune_status status = operand_contents(&operand, fill, sizes->slots, contents.data);
    blob_free(&contents);
    return status;
}

static ktune_status check_data(const task *task)
{
    candidate sizes;
    candidate_init(&sizes, task->kernel, &task->kernel->variants[0], task->target,
                   &task->shape.shape);
    for (size_t i = 0; i < task->kernel->arg_count; i++) {
        operand operand;
        if (!arg_is_buffer(sizes.variant->args[i]))
            continue;
        TRY(operand_describe(&sizes, i, &operand));
        TRY(check_fill(&sizes, operand, &operand.spec->fill));
        TRY(check_fill(&sizes, operand, &operand.spec->expected));
    }
    return KTUNE_OK;
}

static ktune_status check_default(const task *task)
{
    candidate chosen;
    if (default_is_reference(task->kernel) &&
        candidate_default(&chosen, task->kernel, task->target, &task->shape.shape, NULL, NULL) ==
            KTUNE_UNSUPPORTED)
        return fail(KTUNE_INVALID,
                    "%s: with no 'reference', the default config must be legal, but for %s",
                    task->kernel->path, ktune_last_error());
    return KTUNE_OK;
}

static ktune_status check_something_is_checked(const kernel *kernel)
{
    for (size_t i = 0; i < kernel->arg_count; i++)
        if (kernel->judge || (kernel->variants->args[i]->declared.writable &&
                              kernel->variants->args[i]->check != CHECK_NONE))
            return KTUNE_OK;
    return fail(KTUNE_INVALID,
                "%s: no output is checked, so a kernel that did nothing would win; check one, or "
                "give a 'judge'",
                kernel->path);
}

static ktune_status check_reference(const options *options, const task_list *task_list,
                                    const task *task)
{
    static reply reply;
    if (file_is_python(task->kernel->reference->launches->file))
        return KTUNE_OK;
    worker worker = {.timeout = options->timeout + 60};
    job job = {.kind = JOB_COMPILE,
               .target = *task_list->host,
               .setting.shape = task->shape.shape,
               .entrant = {THE_REFERENCE, variant_default(task->kernel->reference)}};
    job_set_kernel(&job, task->kernel);
    ktune_status status = worker_ask(&worker, &job, &reply);
    worker_stop(&worker);
    if (status == KTUNE_OK && reply.outcome.status != TRIAL_OK)
        return fail(reply.outcome.is_machines ? KTUNE_DRIVER_ERROR : KTUNE_INVALID,
                    "%s: the reference does not build:\n%s", task->kernel->path,
                    reply.outcome.detail);
    return status;
}

ktune_status preflight(const options *options, const task_list *task_list)
{
    size_t stride = divide_up(task_list->count, MOST_CHECKED);
    for (size_t i = 0; i < task_list->count; i++) {
        const task *task = &task_list->tasks[i];
        bool is_first = i == 0 || task->kernel != task[-1].kernel;
        problem problem;
        if (!is_first && i % stride != 0)
            continue;
        if (problem_init(&problem, task->kernel, task->target, &task->shape) != KTUNE_OK)
            return KTUNE_INVALID;
        if (!task->kernel->path)
            continue;
        TRY(check_spaces(task, QUICK_STEPS, false));
        TRY(check_data(task));
        TRY(check_default(task));
        TRY(check_something_is_checked(task->kernel));
        if (!is_first)
            continue;
        if (has_reference_function(task->kernel))
            TRY(check_reference(options, task_list, task));
        else if (default_is_reference(task->kernel))
            fprintf(stderr,
                    "%s has no reference, so the default config's output is taken as right\n",
                    task->kernel->name);
    }
    return KTUNE_OK;
}

ktune_status dry_run(const task_list *task_list)
{
    for (size_t i = 0; i < task_list->count && !interrupted(); i++) {
        TRY(check_spaces(&task_list->tasks[i], DRY_RUN_STEPS, true));
        TRY(check_data(&task_list->tasks[i]));
        TRY(check_default(&task_list->tasks[i]));
    }
    return KTUNE_OK;
}

double count_space(const task *task)
{
    candidate candidate;
    space space;
    candidate_init(&candidate, task->kernel, task->kernel->variants, task->target,
                   &task->shape.shape);
    space_create(&candidate, DRY_RUN_STEPS, &space);
    space_free(&space);
    return space.survey.valid;
}
