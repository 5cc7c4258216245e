#include "tuner/schedule/leaders.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "runtime/rule.h"
#include "tuner/schedule/incumbent.h"
#include "tuner/schedule/share.h"
#include "tuner/support/memory.h"

/* The entries of one kernel. */
typedef struct group {
    schedule *schedule;
    schedule_entry *first, *last; /* the last is past them */
    double end;
    timings timings;
} group;

static ktune_status load_timings(group *group)
{
    const problem *problem = &group->first->problem;
    timings_free(&group->timings);
    ktune_status status =
        timings_load(group->schedule->tuning->store, problem->target_id, problem->target,
                     problem->kernel, cache_state_name(problem->cache), true, &group->timings);
    group->timings.is_hopeful = true;
    return status;
}

static bool is_untried(const group *group, const schedule_entry *entry, const entrant *entrant)
{
    return !find_trial(group->schedule->tuning->store, &entry->problem, entrant, &(double){0});
}

static void add_leader(const group *group, schedule_entry *entry, size_t config)
{
    const entrant *entrant = &group->timings.configs[config].entrant;
    for (size_t i = 0; i < entry->step.leader_count; i++)
        if (entrant_equal(&entry->step.leaders[i], entrant))
            return;
    if ((entry->variants >> entrant->variant & 1) && problem_allows(&entry->problem, entrant) &&
        is_untried(group, entry, entrant))
        APPEND(entry->step.leaders, entry->step.leader_count, *entrant);
}

/* A shape needs only a few new programs, for which it would wait with most cores idle. So those of
 * all shapes are compiled first, with the two configs that any step tries. */
static ktune_status compile_leaders(const group *group)
{
    const double share_of_time = 0.7;
    const tuning *tuning = group->schedule->tuning;
    placed_entrant *configs = NULL;
    size_t count = 0;
    for (const schedule_entry *entry = group->first; entry < group->last; entry++) {
        const problem *problem = &entry->problem;
        candidate candidate;
        placed_entrant usual = {.shape = problem->shape};
        if (candidate_default(&candidate, problem->kernel, problem->target, &problem->shape, NULL,
                              &usual.entrant) == KTUNE_OK &&
            is_untried(group, entry, &usual.entrant))
            APPEND(configs, count, usual);
        if (tuning->table &&
            find_incumbent(tuning->table, !tuning->without_shipped_tables, problem,
                           &usual.entrant) &&
            is_untried(group, entry, &usual.entrant))
            APPEND(configs, count, usual);
        for (size_t i = 0; i < entry->step.leader_count; i++)
            APPEND(configs, count, (placed_entrant){entry->step.leaders[i], problem->shape});
    }
    double now = seconds_now();
    ktune_status status =
        worker_pool_compile(group->schedule->pools, group->timings.kernel, configs, count,
                            now + share_of_time * (group->end - now), &(size_t){0});
    free(configs);
    return status;
}

/* Times the leaders that the entries were given, and takes them away again. */
static ktune_status time_batch(const group *group)
{
    for (schedule_entry *entry = group->first; entry < group->last; entry++)
        entry->claim = entry->step.leader_count > 0;
    /* Several devices are at several shapes, and keep the cores busy as it is. */
    ktune_status status = group->schedule->pool_count == 1 ? compile_leaders(group) : KTUNE_OK;
    if (status == KTUNE_OK)
        status = share_stage(group->schedule, group->end);
    for (schedule_entry *entry = group->first; entry < group->last; entry++) {
        free(entry->step.leaders);
        entry->step.leaders = NULL;
        entry->step.leader_count = 0;
        entry->claim = 0;
    }
    return status;
}

/* A config that is far behind at the nearest shape, whose calls are long, would only waste time. */
static bool is_hopeless(const timings *timings, const problem *problem, size_t config)
{
    const double long_us = 300, far_behind = 4, near = 5;
    double least = near, us = 0, best_us = 0;
    for (const timed_shape *shape = timings->shapes; shape < timings->shapes + timings->shape_count;
         shape++) {
        double distance = shape_distance(problem->kernel, &shape->shape, &problem->shape);
        if (distance < least && isfinite(timed_shape_us(shape, config))) {
            least = distance;
            us = timed_shape_us(shape, config);
            best_us = shape->best_us;
        }
    }
    return best_us > long_us && us > far_behind * best_us;
}

static void drop_timed(const schedule_entry *first, const timings *timings, cover *leaders)
{
    size_t kept = 0;
    for (size_t i = 0; i < leaders->count; i++) {
        bool timed = false;
        for (size_t j = 0; j < min_u64(first->led_count, MAX_COVER); j++)
            timed |= first->led[j] == timings->configs[leaders->configs[i]].key;
        if (!timed)
            leaders->configs[kept++] = leaders->configs[i];
    }
    leaders->count = kept;
}

/* A first few tell how many more can be timed at every shape before the time runs out. */
static ktune_status time_overall(group *group, size_t most)
{
    enum { FIRST_BATCH = 8 };
    const timings *timings = &group->timings;
    schedule_entry *first = group->first;
    TRY(load_timings(group));
    cover leaders = cover_leaders(timings, most);
    drop_timed(first, timings, &leaders);
    double seconds_each = 0;
    for (size_t done = 0, batch; done < leaders.count && !interrupted(); done += batch) {
        double started = seconds_now();
        batch = (size_t)fmin((double)min_u64(done ? MAX_COVER : FIRST_BATCH, leaders.count - done),
                             fmax(group->end - started, 0) / (seconds_each + 1e-9));
        if (batch == 0)
            break;
        for (const size_t *config = &leaders.configs[done]; config < &leaders.configs[done + batch];
             config++) {
            for (schedule_entry *entry = first; entry < group->last; entry++)
                if (!is_hopeless(timings, &entry->problem, *config))
                    add_leader(group, entry, *config);
            first->led[first->led_count++ % MAX_COVER] = timings->configs[*config].key;
        }
        TRY(time_batch(group));
        seconds_each = (seconds_now() - started) / (double)batch;
    }
    return KTUNE_OK;
}

/* Moves the least of the numbers out of the way, and gives its index; or `count` if none is left.
 */
static size_t take_least(double *numbers, size_t count)
{
    size_t least = count;
    for (size_t i = 0; i < count; i++)
        if (numbers[i] < (least < count ? numbers[least] : INFINITY))
            least = i;
    if (least < count)
        numbers[least] = INFINITY;
    return least;
}

static void add_fastest_at(const group *group, const timed_shape *shape, size_t most,
                           schedule_entry *entry)
{
    const double margin = 1.15;
    double *times = must(calloc(shape->count, sizeof *times));
    for (size_t i = 0; i < shape->count; i++)
        times[i] = shape->times[i].us < margin * shape->best_us ? shape->times[i].us : INFINITY;
    for (size_t next; most > 0 && (next = take_least(times, shape->count)) < shape->count; most--)
        if (may_serve_untuned(&group->timings, &group->timings.configs[shape->times[next].config]))
            add_leader(group, entry, shape->times[next].config);
    free(times);
}

static void add_nearby(const group *group, size_t most_each, schedule_entry *entry)
{
    enum { NEIGHBOURS = 2 * KT_NEAREST }; /* the shape itself is one */
    const timings *timings = &group->timings;
    double *distances = must(calloc(timings->shape_count + 1, sizeof *distances));
    for (size_t s = 0; s < timings->shape_count; s++)
        distances[s] =
            shape_distance(timings->kernel, &timings->shapes[s].shape, &entry->problem.shape);
    for (size_t i = 0; i < min_u64(NEIGHBOURS, timings->shape_count); i++)
        add_fastest_at(group, &timings->shapes[take_least(distances, timings->shape_count)],
                       most_each, entry);
    free(distances);
}

/* Each round asks the neighbours for more, and passes on what they took up in the round before. */
static ktune_status time_nearby(group *group, size_t most)
{
    for (size_t each = 1; each <= most && seconds_now() < group->end && !interrupted(); each += 2) {
        TRY(load_timings(group));
        for (schedule_entry *entry = group->first; entry < group->last; entry++)
            add_nearby(group, each, entry);
        TRY(time_batch(group));
    }
    return KTUNE_OK;
}

/* Kernels share the time by their numbers of shapes. */
static ktune_status time_each_kernel(schedule *schedule, ktune_status (*time)(group *, size_t),
                                     size_t most, double end)
{
    for (size_t first = 0, count; first < schedule->count; first += count) {
        count = schedule_count_of_kernel(schedule, first);
        double now = seconds_now(), share = (double)count / (double)(schedule->count - first);
        group group = {schedule, &schedule->entries[first], &schedule->entries[first + count],
                       now + share * (end - now)};
        ktune_status status = count > 1 ? time(&group, most) : KTUNE_OK;
        timings_free(&group.timings);
        TRY(status);
    }
    return KTUNE_OK;
}

ktune_status time_overall_leaders(schedule *schedule, size_t most, double end)
{
    return time_each_kernel(schedule, time_overall, most, end);
}

ktune_status time_nearby_leaders(schedule *schedule, double end)
{
    return time_each_kernel(schedule, time_nearby, KT_NAMED, end);
}
