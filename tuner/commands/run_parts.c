/* Shares a run's time among its device models, their backends and their shapes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/clock.h"
#include "backends/support/numbers.h"
#include "tuner/commands/representatives.h"
#include "tuner/commands/run.h"
#include "tuner/search/campaign.h"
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
                                  campaign *campaign)
{
    const options *options = part->run->options;
    store *store = &part->run->store;
    for (size_t i = 0; i < campaign->count; i++) {
        const task *task = &tasks[i];
        problem *problem = &campaign->entries[i].problem;
        campaign->entries[i].variants = task->variants;
        TRY(problem_init(problem, task->kernel, task->target, &task->shape, !options->warm));
        problem->timeout = options->timeout;
        problem->position = part->first_position + position + i;
        const struct problem *sibling =
            i > 0 && task->kernel == task[-1].kernel ? &campaign->entries[i - 1].problem : NULL;
        TRY(problem_register(store, problem, true, sibling));
        if (!sibling)
            drop_excluded_winners(store, problem);
    }
    return KTUNE_OK;
}

/* The tasks are of one target, and the campaign has their count. */
static ktune_status run_campaign(const part *part, const task *tasks, size_t position,
                                 campaign *campaign)
{
    run *run = part->run;
    campaign->entries = keep(campaign->count, sizeof(campaign_entry));
    store_do(&run->store, "begin", "");
    ktune_status status = register_each(part, tasks, position, campaign);
    store_do(&run->store, "commit", "");
    TRY(status == KTUNE_OK ? store_status(&run->store) : status);
    campaign->crews = team_crews(&run->fleet, part->team, tasks->target, run->options->timeout,
                                 &campaign->crew_count);
    status = campaign->crew_count ? campaign_run(campaign)
                                  : fail(KTUNE_DRIVER_ERROR, "no device is left to tune");
    for (size_t i = 0; i < campaign->crew_count; i++)
        crew_stop(&campaign->crews[i]);
    free(campaign->crews);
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
    for (sqlite3_stmt *row = store_query(scouting->store, "winning_time", "i", problem->id);
         store_next(scouting->store, row);)
        us = status == KTUNE_OK ? column_time(row, 0) : us;
    scouting->log_us += log(us);
    return store_status(scouting->store);
}

/* Times what would run untuned, at the first shape of each of the first kernels that every backend
 * has. */
static ktune_status scout_target(const part *part, size_t first, double end, double *out_us)
{
    const agenda *agenda = &part->agenda;
    run *run = part->run;
    task picked[SCOUTED_KERNELS];
    tuning tuning = run->tuning;
    scouting scouting = {&run->store};
    campaign campaign = {&tuning, .evals = 1, .end = end, .decided = note_scouted,
                         .state = &scouting};
    tuning.quiet = true;
    tuning.settings = "scouting";
    size_t least = agenda->count;
    for (size_t i = 0; i < agenda->count; i += agenda_count_of_target(agenda, i))
        least = min_u64(least, agenda_count_of_target(agenda, i));
    for (const task *task = agenda->tasks + first;
         task < agenda->tasks + first + least && campaign.count < SCOUTED_KERNELS; task++)
        if (campaign.count == 0 || task->kernel != task[-1].kernel)
            picked[campaign.count++] = *task;
    TRY(run_campaign(part, picked, first, &campaign));
    run->tuning.measured = tuning.measured;
    *out_us = exp(scouting.log_us / (double)campaign.count);
    return KTUNE_OK;
}

/* Tuning seldom gains as much as a backend that is far behind would need to. */
static ktune_status drop_slow_backends(part *part)
{
    agenda *agenda = &part->agenda;
    double times[MAX_BACKENDS], least = INFINITY,
                                seconds = SCOUTING_SHARE * (part->end - seconds_now());
    size_t targets = 0, kept = 0;
    for (size_t first = 0; first < agenda->count; first += agenda_count_of_target(agenda, first)) {
        TRY(scout_target(part, first, seconds_now() + seconds, &times[targets]));
        least = fmin(least, times[targets++]);
    }
    for (size_t first = 0, count, i = 0; i < targets; first += count, i++) {
        count = agenda_count_of_target(agenda, first);
        if (times[i] > SLOW_BACKEND * least) {
            fprintf(stderr, "%1$s is left out, since it is %2$s; --backend %1$s tunes it\n",
                    agenda->tasks[first].target->backend,
                    isfinite(times[i]) ? keep_format("%.1f times slower", times[i] / least)
                                       : "too slow to start");
            continue;
        }
        memmove(agenda->tasks + kept, agenda->tasks + first, count * sizeof(task));
        kept += count;
    }
    part->run->tuning.total -= agenda->count - kept;
    agenda->count = kept;
    return KTUNE_OK;
}

/* Each shape needs a few trials, a final and a check, which a short budget can't give to many. */
static void drop_surplus_shapes(part *part)
{
    agenda *agenda = &part->agenda;
    double crews = (double)part->team->count, seconds = part->run->budget * crews;
    size_t kept = 0;
    for (size_t first = 0, count; isfinite(seconds) && first < agenda->count; first += count) {
        count = agenda_count_of_target(agenda, first);
        double most = fmin(fmax(SHAPES_A_SECOND * seconds * (double)count / (double)agenda->count,
                                LEAST_REPRESENTATIVES),
                           MOST_REPRESENTATIVES);
        size_t left = keep_representatives(agenda->tasks + first, count, (size_t)most);
        if (left < count)
            fprintf(stderr,
                    "%s: the budget allows for %zu of the %zu shapes, which stand for the rest\n",
                    agenda->tasks[first].target->backend, left, count);
        memmove(agenda->tasks + kept, agenda->tasks + first, left * sizeof(task));
        kept += left;
    }
    part->run->tuning.total -= kept ? agenda->count - kept : 0;
    agenda->count = kept ? kept : agenda->count;
}

static ktune_status run_part(void *parts, size_t index)
{
    part *part = (struct part *)parts + index;
    const agenda *agenda = &part->agenda;
    run *run = part->run;
    if (agenda->wants_fastest_backends && agenda_count_of_target(agenda, 0) < agenda->count)
        TRY(drop_slow_backends(part));
    drop_surplus_shapes(part);
    for (size_t first = 0, count; first < agenda->count && !interrupted(); first += count) {
        count = agenda_count_of_target(agenda, first);
        double now = seconds_now(), share = (double)count / (double)(agenda->count - first);
        TRY(run_campaign(part, agenda->tasks + first, first,
                         &(campaign){&run->tuning, .count = count, .evals = run->options->evals,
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
        bool is_gpu = part->agenda.device->targets[0].is_gpu;
        size_t *most = is_gpu ? &gpu_tasks : &cpu_tasks;
        *most = max_u64(*most, part->agenda.count);
        gpu_parts += is_gpu;
    }
    double now = seconds_now(), end = run->tuning.hard_end;
    double gpu_share = (double)gpu_tasks / (double)(gpu_tasks + cpu_tasks);
    for (size_t i = 0; i < run->part_count; i++)
        run->parts[i].end = i < gpu_parts ? now + gpu_share * (end - now) : end;
    TRY(in_turns(gpu_parts, run_part, run->parts));
    return in_turns(run->part_count - gpu_parts, run_part, run->parts + gpu_parts);
}
