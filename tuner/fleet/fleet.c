#include "tuner/fleet/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "tuner/support/memory.h"
#include "tuner/support/words.h"
#include "tuner/worker/discover.h"

static const target *hardware(const placed_device *placed_device)
{
    return &placed_device->device->targets[0];
}

static bool is_on_one_host(const placed_device *a, const placed_device *b)
{
    return strcmp(a->member->host, b->member->host) == 0;
}

/* Ranks may know one card by different names, where each is shown only some. */
static bool is_one_device(const placed_device *a, const placed_device *b)
{
    const target *first = hardware(a), *second = hardware(b);
    if (a->member == b->member)
        return a->device == b->device;
    return is_on_one_host(a, b) && first->is_gpu == second->is_gpu &&
           strcmp(first->model, second->model) == 0 &&
           strcmp(first->pci_address, second->pci_address) == 0 &&
           memcmp(first->uuid, second->uuid, UUID_SIZE) == 0;
}

static bool answers_to(const device *device, const char *name)
{
    return !strcmp(name, "all") || (!strcmp(name, "gpus") && device->targets[0].is_gpu) ||
           !strcmp(name, device->targets[0].device);
}

static bool any_answers_to(const fleet *fleet, const char *name)
{
    for (const member *member = fleet->members; member < fleet->members + fleet->member_count;
         member++)
        for (size_t i = 0; i < member->machine.device_count; i++)
            if (answers_to(&member->machine.devices[i], name))
                return true;
    return false;
}

static ktune_status check_names(fleet *fleet, const char *list)
{
    const device *none;
    fleet->is_named = true;
    for (const char *name; (name = next_listed(&list));) {
        fleet->is_named &= strcmp(name, "all") != 0 && strcmp(name, "gpus") != 0;
        if (!any_answers_to(fleet, name))
            return machine_find(&fleet->members->machine, name, &none);
    }
    return KTUNE_OK;
}

static bool is_asked(const device *device, const char *list)
{
    for (const char *name; (name = next_listed(&list));)
        if (answers_to(device, name))
            return true;
    return false;
}

static size_t count_users(const fleet *fleet, const placed_device *offer)
{
    size_t users = 0;
    for (size_t i = 0; i < fleet->placed_device_count; i++)
        users += is_one_device(&fleet->placed_devices[i], offer);
    return users;
}

/* Gives the rank the least used of its devices, if no more than `most_users` use it yet. */
static bool deal_one(fleet *fleet, size_t rank, const char *list, bool gpus, size_t most_users)
{
    const member *member = &fleet->members[rank];
    placed_device best = {0};
    size_t least = most_users + 1;
    for (size_t i = 0; i < member->machine.device_count; i++) {
        placed_device offer = {member, &member->machine.devices[i], {.rank = (int)rank}};
        if (hardware(&offer)->is_gpu != gpus || !is_asked(offer.device, list))
            continue;
        size_t users = count_users(fleet, &offer);
        best = users < least ? offer : best;
        least = min_u64(users, least);
    }
    if (best.device)
        APPEND(fleet->placed_devices, fleet->placed_device_count, best);
    return best.device;
}

/* Every rank gets a device, so ranks share one where there are too few. The rest are dealt out
 * among the ranks that see them. */
static void deal(fleet *fleet, const char *list, bool gpus)
{
    for (size_t rank = 0; rank < fleet->member_count; rank++)
        deal_one(fleet, rank, list, gpus, fleet->member_count);
    for (bool dealt = true; dealt;) {
        dealt = false;
        for (size_t rank = 0; rank < fleet->member_count; rank++)
            dealt |= deal_one(fleet, rank, list, gpus, 0);
    }
}

/* GPUs and CPUs are tuned at different times, so each kind has all the cores. */
static void share_cores(fleet *fleet, size_t jobs)
{
    const placed_device *end = fleet->placed_devices + fleet->placed_device_count;
    for (placed_device *placed_device = fleet->placed_devices; placed_device < end;
         placed_device++) {
        const cpu_set_t *cores = &placed_device->member->cores;
        size_t sharers = 1;
        for (const struct placed_device *other = fleet->placed_devices; other < end; other++)
            sharers += other != placed_device && is_on_one_host(placed_device, other) &&
                       hardware(placed_device)->is_gpu == hardware(other)->is_gpu &&
                       (jobs || CPU_EQUAL(cores, &other->member->cores));
        placed_device->jobs = max_u64(
            jobs ? jobs / sharers : min_u64(divide_up(CPU_COUNT(cores), sharers), USUAL_MOST_JOBS),
            1);
    }
}

/* What sets the placed device's times apart from the target's; NULL if nothing, and then it has a
 * twin.
 */
static const char *difference(const placed_device *placed_device, const target *target,
                              const struct target **out_twin)
{
    const struct target *twin = NULL;
    for (size_t i = 0; i < placed_device->device->target_count; i++)
        if (strcmp(placed_device->device->targets[i].backend, target->backend) == 0)
            twin = &placed_device->device->targets[i];
    *out_twin = twin;
    if (!twin)
        return "backends";
    if (strcmp(twin->driver, target->driver) != 0)
        return "driver";
    if (strcmp(twin->compiler, target->compiler) != 0)
        return "compiler";
    for (limit limit = 0; limit < LIMIT_BUFFER; limit++)
        if (twin->limits[limit] != target->limits[limit])
            return limit_names[limit];
    return twin->features == target->features ? NULL : "features";
}

static size_t count_twins(const model_group *model_group, const placed_device *placed_device,
                          const char *backends)
{
    const target *twin;
    size_t twins = 0;
    for (const target *target = hardware(placed_device);
         target < hardware(placed_device) + placed_device->device->target_count; target++)
        for (size_t i = 0, count = is_listed(target->backend, backends) ? model_group->count : 0;
             i < count; i++)
            twins += !difference(&model_group->placed_devices[i], target, &twin);
    return twins;
}

/* A database has one current driver for a model, so the run takes the commonest. */
static void put_commonest_first(model_group *model_group, const char *backends)
{
    size_t best = 0, most = 0;
    for (size_t i = 0; i < model_group->count; i++) {
        size_t twins = count_twins(model_group, &model_group->placed_devices[i], backends);
        best = twins > most ? i : best;
        most = max_u64(twins, most);
    }
    placed_device first = model_group->placed_devices[0];
    model_group->placed_devices[0] = model_group->placed_devices[best];
    model_group->placed_devices[best] = first;
}

static int by_model(const void *a, const void *b)
{
    int kinds = hardware(b)->is_gpu - hardware(a)->is_gpu;
    return kinds ? kinds : strcmp(hardware(a)->model, hardware(b)->model);
}

static int by_model_and_place(const void *a, const void *b)
{
    const placed_device *first = a, *second = b;
    int models = by_model(a, b), ranks = first->remote.rank - second->remote.rank;
    return models ? models : ranks ? ranks : (int)(first->device - second->device);
}

static void form_model_groups(fleet *fleet, const char *backends)
{
    placed_device *end = fleet->placed_devices + fleet->placed_device_count;
    qsort(fleet->placed_devices, fleet->placed_device_count, sizeof(placed_device),
          by_model_and_place);
    for (placed_device *first = fleet->placed_devices, *next = first; first < end; first = next) {
        for (; next < end && by_model(first, next) == 0; next++)
            remote_connect(&next->remote);
        model_group model_group = {first, (size_t)(next - first)};
        put_commonest_first(&model_group, backends);
        APPEND(fleet->model_groups, fleet->model_group_count, model_group);
    }
}

ktune_status fleet_gather(const fleet_request *request, fleet *out_fleet)
{
    fleet *fleet = out_fleet;
    *fleet = (struct fleet){0};
    TRY(census_take(request->timeout, &fleet->members, &fleet->member_count));
    const char *usual = !any_answers_to(fleet, "gpus") ? "cpu0" : post_ranks() ? "gpus" : "gpu0";
    const char *list = request->devices ? request->devices : usual;
    TRY(check_names(fleet, list));
    deal(fleet, list, true);
    deal(fleet, list, false);
    if (fleet->placed_device_count == 0)
        return fail(KTUNE_INVALID, "--device: '%s' names no device", list);
    share_cores(fleet, request->jobs);
    form_model_groups(fleet, request->backends);
    return KTUNE_OK;
}

void fleet_free(fleet *fleet)
{
    free(fleet->placed_devices);
    free(fleet->model_groups);
}

void model_group_describe(const fleet *fleet, const model_group *model_group, FILE *stream)
{
    size_t devices = 0, jobs = 0;
    bool *is_counted = keep(fleet->member_count, sizeof *is_counted);
    size_t ranks = 0;
    for (const placed_device *placed_device = model_group->placed_devices;
         placed_device < model_group->placed_devices + model_group->count; placed_device++) {
        const struct placed_device *same = model_group->placed_devices;
        while (!is_one_device(same, placed_device))
            same++;
        devices += same == placed_device;
        ranks += !is_counted[placed_device->remote.rank];
        is_counted[placed_device->remote.rank] = true;
        jobs += placed_device->jobs;
    }
    fprintf(stream, "%s: %zu device%s", hardware(model_group->placed_devices)->model, devices,
            devices > 1 ? "s" : "");
    if (post_ranks())
        fprintf(stream, " on %zu of %zu ranks", ranks, fleet->member_count);
    fprintf(stream, ", compiling %zu at once\n", jobs);
}

static const char *placed_device_name(const fleet *fleet, const placed_device *placed_device)
{
    const char *device = hardware(placed_device)->device;
    return fleet->member_count == 1
               ? device
               : keep_format("%s of rank %d on %s", device, placed_device->remote.rank,
                             placed_device->member->host);
}

worker_pool *model_group_pools(const fleet *fleet, const model_group *model_group,
                               const target *target, double timeout, size_t *out_count)
{
    worker_pool *pools = must(calloc(model_group->count, sizeof *pools));
    *out_count = 0;
    for (placed_device *placed_device = model_group->placed_devices;
         placed_device < model_group->placed_devices + model_group->count; placed_device++) {
        const struct target *twin, *host;
        const char *name = placed_device_name(fleet, placed_device),
                   *differs = difference(placed_device, target, &twin);
        if (differs)
            set_error("it differs from %s in its %s",
                      placed_device_name(fleet, model_group->placed_devices), differs);
        if (differs || find_host(&placed_device->member->machine, &host) != KTUNE_OK) {
            fprintf(stderr, "warning: %s is left out for %s: %s\n", name, target->backend,
                    ktune_last_error());
            continue;
        }
        worker_pool *pool = &pools[(*out_count)++];
        worker_pool_init(pool, twin, host, placed_device->jobs, timeout);
        pool->name = name;
        pool->host_name = placed_device->member->host;
        pool->job.is_one_of_several = fleet->placed_device_count > 1;
        if (placed_device->remote.rank != 0)
            worker_pool_move(pool, &placed_device->remote);
    }
    return pools;
}
