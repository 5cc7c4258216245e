/* Shares a run's time among its device models, their backends and their shapes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/clock.h"
#include "backends/support/numbers.h"
#include "tuner/commands/representatives.h"
#include "tuner/commands/run.h"
#include "tuner/schedule/schedule.h"
#include "tuner/worker/turns.h"

#define SCOUTING_SHARE 0.02 /* of the time, for each backend */
#define SLOW_BACKEND 1.2
enum {
    SCOUTED_KERNELS = 2,
    SHAPES_A_SECOND = 3,
    LEAST_REPRESENTATIVES = 24,
    MOST_REPRESENTATIVES = 1024
};

static ktune_status register_each(const part *part, const task *tasks, size_t position,
                                  schedule *schedule)
{
    const options *options = part->run->options;
    store *store = &part->run->store;
    for (size_t i = 0; i < schedule->count; i++) {
        const task *task = &tasks[i];
        problem *problem = &schedule->entries[i].problem;
        schedule->entries[i].variants = task->variants;
        TRY(problem_init(problem, task->kernel, task->target, &task->shape));
        if (options->has_cache)
            problem->cache = options->cache;
        problem->timeout = options->timeout;
        problem->position = part->first_position + position + i;
        const struct problem *sibling =
            i > 0 && task->kernel == task[-1].kernel ? &schedule->entries[i - 1].problem : NULL;
        TRY(problem_register(store, problem, true, sibling));
        if (!sibling)
            drop_excluded_winners(store, problem);
    }
    return KTUNE_OK;
}

/* The tasks are of one target, and the schedule has their count. */
static ktune_status run_schedule(const part *part, const task *tasks, size_t position,
                                 schedule *schedule)
{
    run *run = part->run;
    schedule->entries = keep(schedule->count, sizeof(schedule_entry));
    store_do(&run->store, "begin");
    ktune_status status = register_each(part, tasks, position, schedule);
    store_do(&run->store, "commit");
    TRY(status == KTUNE_OK ? store_status(&run->store) : status);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a schedule has at least one task
    schedule->pools = model_group_pools(&run->fleet, part->model_group, tasks->target,
                                        run->options->timeout, &schedule->pool_count);
    status = schedule->pool_count ? schedule_run(schedule)
                                  : fail(KTUNE_DRIVER_ERROR, "no device is left to tune");
    for (size_t i = 0; i < schedule->pool_count; i++)
        worker_pool_stop(&schedule->pools[i]);
    free(schedule->pools);
    return status;
}

typedef struct scouting {
    store *store;
    double log_us; /* summed over the shapes; infinite if one has no winner */
} scouting;

static ktune_status note_scouted(void *state, const problem *problem, ktune_status status)
{
    scouting *scouting = state;
    double us = INFINITY;
    for (sqlite3_stmt *row = store_query(scouting->store, "winning_time", problem->id);
         store_next(scouting->store, row);)
        us = status == KTUNE_OK ? column_time(row, 0) : us;
    scouting->log_us += log(us);
    return store_status(scouting->store);
}

/* Times what would run untuned, at the first shape of each of the first kernels that every backend
 * has. */
static ktune_status scout_target(const part *part, size_t first, double end, double *out_us)
{
    const task_list *task_list = &part->task_list;
    run *run = part->run;
    task picked[SCOUTED_KERNELS];
    tuning tuning = run->tuning;
    scouting scouting = {&run->store};
    schedule schedule = {&tuning, .evals = 1, .end = end, .decided = note_scouted,
                         .state = &scouting};
    tuning.quiet = true;
    tuning.settings = "scouting";
    size_t least = task_list->count;
    for (size_t i = 0; i < task_list->count; i += task_list_count_of_target(task_list, i))
        least = min_u64(least, task_list_count_of_target(task_list, i));
    for (const task *task = task_list->tasks + first;
         task < task_list->tasks + first + least && schedule.count < SCOUTED_KERNELS; task++)
        if (schedule.count == 0 || task->kernel != task[-1].kernel)
            picked[schedule.count++] = *task;
    TRY(run_schedule(part, picked, first, &schedule));
    run->tuning.measured = tuning.measured;
    *out_us = exp(scouting.log_us / (double)schedule.count);
    return KTUNE_OK;
}

/* Tuning seldom gains as much as a backend that is far behind would need to. */
static ktune_status drop_slow_backends(part *part)
{
    task_list *task_list = &part->task_list;
    double times[MAX_BACKENDS], least = INFINITY,
                                seconds = SCOUTING_SHARE * (part->end - seconds_now());
    size_t targets = 0, kept = 0;
    for (size_t first = 0; first < task_list->count;
         first += task_list_count_of_target(task_list, first)) {
        TRY(scout_target(part, first, seconds_now() + seconds, &times[targets]));
        least = fmin(least, times[targets++]);
    }
    for (size_t first = 0, count, i = 0; i < targets; first += count, i++) {
        count = task_list_count_of_target(task_list, first);
        if (times[i] > SLOW_BACKEND * least) {
            fprintf(stderr, "%1$s is left out, since it is %2$s; --backend %1$s tunes it\n",
                    task_list->tasks[first].target->backend,
                    isfinite(times[i]) ? keep_format("%.1f times slower", times[i] / least)
                                       : "too slow to start");
            continue;
        }
        memmove(task_list->tasks + kept, task_list->tasks + first, count * sizeof(task));
        kept += count;
    }
    part->run->tuning.total -= task_list->count - kept;
    task_list->count = kept;
    return KTUNE_OK;
}

/* Each shape needs a few trials, a final and a check, which a short budget can't give to many. */
static void drop_surplus_shapes(part *part)
{
    task_list *task_list = &part->task_list;
    double pools = (double)part->model_group->count, seconds = part->run->budget * pools;
    size_t kept = 0;
    for (size_t first = 0, count; isfinite(seconds) && first < task_list->count; first += count) {
        count = task_list_count_of_target(task_list, first);
        double most =
            fmin(fmax(SHAPES_A_SECOND * seconds * (double)count / (double)task_list->count,
                      LEAST_REPRESENTATIVES),
                 MOST_REPRESENTATIVES);
        size_t left = keep_representatives(task_list->tasks + first, count, (size_t)most);
        if (left < count)
            fprintf(stderr,
                    "%s: the budget allows for %zu of the %zu shapes, which stand for the rest\n",
                    task_list->tasks[first].target->backend, left, count);
        memmove(task_list->tasks + kept, task_list->tasks + first, left * sizeof(task));
        kept += left;
    }
    part->run->tuning.total -= kept ? task_list->count - kept : 0;
    task_list->count = kept ? kept : task_list->count;
}

static ktune_status run_part(void *parts, size_t index)
{
    part *part = (struct part *)parts + index;
    const task_list *task_list = &part->task_list;
    run *run = part->run;
    if (task_list->wants_fastest_backends &&
        task_list_count_of_target(task_list, 0) < task_list->count)
        TRY(drop_slow_backends(part));
    drop_surplus_shapes(part);
    for (size_t first = 0, count; first < task_list->count && !interrupted(); first += count) {
        count = task_list_count_of_target(task_list, first);
        double now = seconds_now(), share = (double)count / (double)(task_list->count - first);
        TRY(run_schedule(part, task_list->tasks + first, first,
                         &(schedule){&run->tuning, .count = count, .evals = run->options->evals,
                                     .end = now + share * (part->end - now), .decided = summary_add,
                                     .state = &run->summary}));
    }
    return KTUNE_OK;
}

/* Nothing else may run while a CPU is timed, so the CPUs wait until the GPUs are done. */
ktune_status run_parts(run *run)
{
    size_t gpu_parts = 0, gpu_tasks = 0, cpu_tasks = 0;
    for (const part *part = run->parts; part < run->parts + run->part_count; part++) {
        bool is_gpu = part->task_list.device->targets[0].is_gpu;
        size_t *most = is_gpu ? &gpu_tasks : &cpu_tasks;
        *most = max_u64(*most, part->task_list.count);
        gpu_parts += is_gpu;
    }
    double now = seconds_now(), end = run->tuning.hard_end;
    double gpu_share = (double)gpu_tasks / (double)(gpu_tasks + cpu_tasks);
    for (size_t i = 0; i < run->part_count; i++)
        run->parts[i].end = i < gpu_parts ? now + gpu_share * (end - now) : end;
    TRY(in_turns(gpu_parts, run_part, run->parts));
    return in_turns(run->part_count - gpu_parts, run_part, run->parts + gpu_parts);
}
