#include "tuner/fleet/fleet.h"

#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "tuner/support/memory.h"
#include "tuner/support/words.h"
#include "tuner/worker/discover.h"

static const target *hardware(const station *station)
{
    return &station->device->targets[0];
}

static bool is_on_one_host(const station *a, const station *b)
{
    return strcmp(a->member->host, b->member->host) == 0;
}

/* Ranks may know one card by different names, where each is shown only some. */
static bool is_one_device(const station *a, const station *b)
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

static size_t count_users(const fleet *fleet, const station *offer)
{
    size_t users = 0;
    for (size_t i = 0; i < fleet->station_count; i++)
        users += is_one_device(&fleet->stations[i], offer);
    return users;
}

/* Gives the rank the least used of its devices, if no more than `most_users` use it yet. */
static bool deal_one(fleet *fleet, size_t rank, const char *list, bool gpus, size_t most_users)
{
    const member *member = &fleet->members[rank];
    station best = {0};
    size_t least = most_users + 1;
    for (size_t i = 0; i < member->machine.device_count; i++) {
        station offer = {member, &member->machine.devices[i], {.rank = (int)rank}};
        if (hardware(&offer)->is_gpu != gpus || !is_asked(offer.device, list))
            continue;
        size_t users = count_users(fleet, &offer);
        best = users < least ? offer : best;
        least = min_u64(users, least);
    }
    if (best.device)
        APPEND(fleet->stations, fleet->station_count, best);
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
    const station *end = fleet->stations + fleet->station_count;
    for (station *station = fleet->stations; station < end; station++) {
        const cpu_set_t *cores = &station->member->cores;
        size_t sharers = 1;
        for (const struct station *other = fleet->stations; other < end; other++)
            sharers += other != station && is_on_one_host(station, other) &&
                       hardware(station)->is_gpu == hardware(other)->is_gpu &&
                       (jobs || CPU_EQUAL(cores, &other->member->cores));
        station->jobs = max_u64(
            jobs ? jobs / sharers : min_u64(divide_up(CPU_COUNT(cores), sharers), USUAL_MOST_JOBS),
            1);
    }
}

/* What sets the station's times apart from the target's; NULL if nothing, and then it has a twin.
 */
static const char *difference(const station *station, const target *target,
                              const struct target **out_twin)
{
    const struct target *twin = NULL;
    for (size_t i = 0; i < station->device->target_count; i++)
        if (strcmp(station->device->targets[i].backend, target->backend) == 0)
            twin = &station->device->targets[i];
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

static size_t count_twins(const team *team, const station *station, const char *backends)
{
    const target *twin;
    size_t twins = 0;
    for (const target *target = hardware(station);
         target < hardware(station) + station->device->target_count; target++)
        for (size_t i = 0, count = is_listed(target->backend, backends) ? team->count : 0;
             i < count; i++)
            twins += !difference(&team->stations[i], target, &twin);
    return twins;
}

/* A database has one current driver for a model, so the run takes the commonest. */
static void put_commonest_first(team *team, const char *backends)
{
    size_t best = 0, most = 0;
    for (size_t i = 0; i < team->count; i++) {
        size_t twins = count_twins(team, &team->stations[i], backends);
        best = twins > most ? i : best;
        most = max_u64(twins, most);
    }
    station first = team->stations[0];
    team->stations[0] = team->stations[best];
    team->stations[best] = first;
}

static int by_model(const void *a, const void *b)
{
    int kinds = hardware(b)->is_gpu - hardware(a)->is_gpu;
    return kinds ? kinds : strcmp(hardware(a)->model, hardware(b)->model);
}

static int by_model_and_place(const void *a, const void *b)
{
    const station *first = a, *second = b;
    int models = by_model(a, b), ranks = first->remote.rank - second->remote.rank;
    return models ? models : ranks ? ranks : (int)(first->device - second->device);
}

static void form_teams(fleet *fleet, const char *backends)
{
    station *end = fleet->stations + fleet->station_count;
    qsort(fleet->stations, fleet->station_count, sizeof(station), by_model_and_place);
    for (station *first = fleet->stations, *next = first; first < end; first = next) {
        for (; next < end && by_model(first, next) == 0; next++)
            next->remote.box = next->remote.rank ? post_add_box() : MAIN_BOX;
        team team = {first, (size_t)(next - first)};
        put_commonest_first(&team, backends);
        APPEND(fleet->teams, fleet->team_count, team);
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
    if (fleet->station_count == 0)
        return fail(KTUNE_INVALID, "--device: '%s' names no device", list);
    share_cores(fleet, request->jobs);
    form_teams(fleet, request->backends);
    return KTUNE_OK;
}

void fleet_free(fleet *fleet)
{
    free(fleet->stations);
    free(fleet->teams);
}

void team_describe(const fleet *fleet, const team *team, FILE *stream)
{
    size_t devices = 0, jobs = 0;
    bool *is_counted = keep(fleet->member_count, sizeof *is_counted);
    size_t ranks = 0;
    for (const station *station = team->stations; station < team->stations + team->count;
         station++) {
        const struct station *same = team->stations;
        while (!is_one_device(same, station))
            same++;
        devices += same == station;
        ranks += !is_counted[station->remote.rank];
        is_counted[station->remote.rank] = true;
        jobs += station->jobs;
    }
    fprintf(stream, "%s: %zu device%s", hardware(team->stations)->model, devices,
            devices > 1 ? "s" : "");
    if (post_ranks())
        fprintf(stream, " on %zu of %zu ranks", ranks, fleet->member_count);
    fprintf(stream, ", compiling %zu at once\n", jobs);
}

static const char *station_name(const fleet *fleet, const station *station)
{
    const char *device = hardware(station)->device;
    return fleet->member_count == 1 ? device
                                    : keep_format("%s of rank %d on %s", device,
                                                  station->remote.rank, station->member->host);
}

crew *team_crews(const fleet *fleet, const team *team, const target *target, double timeout,
                 size_t *out_count)
{
    crew *crews = must(calloc(team->count, sizeof *crews));
    *out_count = 0;
    for (station *station = team->stations; station < team->stations + team->count; station++) {
        const struct target *twin, *host;
        const char *name = station_name(fleet, station),
                   *differs = difference(station, target, &twin);
        if (differs)
            set_error("it differs from %s in its %s", station_name(fleet, team->stations), differs);
        if (differs || find_host(&station->member->machine, &host) != KTUNE_OK) {
            fprintf(stderr, "warning: %s is left out for %s: %s\n", name, target->backend,
                    ktune_last_error());
            continue;
        }
        crew *crew = &crews[(*out_count)++];
        crew_init(crew, twin, host, station->jobs, timeout);
        crew->name = name;
        crew->host_name = station->member->host;
        crew->job.is_one_of_several = fleet->station_count > 1;
        if (station->remote.rank != 0)
            crew_move(crew, &station->remote);
    }
    return crews;
}
