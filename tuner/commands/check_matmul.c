#include "tuner/commands/check_matmul.h"

#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "tuner/commands/task_list.h"
#include "tuner/measure/product.h"
#include "tuner/support/words.h"
#include "tuner/worker/worker.h"

enum { COMPILED_LAYOUTS = 3 };

/* On the host a layout costs no compile, so it gets them all. */
static size_t count_layouts(const options *options, const target *target)
{
    if (options->evals != UINT64_MAX)
        return min_u64(options->evals, PRODUCT_LAYOUTS);
    return strcmp(target->backend, "cpu") == 0 ? PRODUCT_LAYOUTS : COMPILED_LAYOUTS;
}

static void check_products(const options *options, const task *task, score *total)
{
    static job job;
    static reply reply;
    worker worker = {.timeout = options->timeout};
    score score = {0};
    job = (struct job){.kind = JOB_PRODUCT,
                       .target = *task->target,
                       .layouts = count_layouts(options, task->target)};
    job_set_kernel(&job, task->kernel);
    const char *types = keep_format("%s%s", dtypes[task->kernel->dtype].name,
                                    strcmp(task->kernel->name, "gemm") != 0 ? " to f32" : "");
    for (; job.product < edge_product_count && !interrupted(); job.product++) {
        if (worker_ask(&worker, &job, &reply) == KTUNE_OK && reply.outcome.status == TRIAL_OK) {
            score.right += job.layouts;
            continue;
        }
        if (interrupted())
            break;
        printf("matmul of [%s] by [%s] in %s on %s: %s\n", edge_products[job.product].a,
               edge_products[job.product].b, types, task->target->backend,
               reply.outcome.status == TRIAL_OK ? ktune_last_error() : reply.outcome.detail);
        score.failed++;
        worker_stop(&worker);
    }
    worker_stop(&worker);
    printf("%s (%s) matmul in %s: %zu right, %zu failed\n", task->target->device,
           task->target->backend, types, score.right, score.failed);
    total->right += score.right;
    total->failed += score.failed;
}

ktune_status check_matmul(const options *options, score *score)
{
    if (options->file || options->table || options->variants || options->shape_count ||
        options->shapes_file || !is_listed("matmul", options->kernels))
        return KTUNE_OK;

    /* It has these kernels' types. */
    struct options asked = *options;
    asked.kernels = "gemm,gemm_to_f32";
    task_list task_list;
    ktune_status status = task_list_make(&asked, true, &task_list);
    for (size_t i = 0; status == KTUNE_OK && i < task_list.count; i++)
        if (task_list_starts_target(&task_list, i) ||
            task_list.tasks[i].kernel != task_list.tasks[i - 1].kernel)
            check_products(options, &task_list.tasks[i], score);
    task_list_free(&task_list);
    /* Packed types alone leave nothing for it, which is no fault unless it was named. */
    return options->kernels ? status : KTUNE_OK;
}
