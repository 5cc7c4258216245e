#include "tuner/search/tour.h"

#include <math.h>
#include <stdlib.h>

#include "backends/support/numbers.h"
#include "tuner/support/memory.h"
#include "tuner/worker/turns.h"

#define MOST_FINAL_SECONDS 3

/* A stop that crews are at. */
typedef struct site {
    size_t index, hands;
    session session;
    double planned_end;
    bool is_spoilt; /* a device broke down here, with configs that nobody else will try */
    ktune_status status;
    const char *message;
} site;

typedef struct touring {
    const tour *tour;
    site **sites;  /* where each crew is, if anywhere */
    bool *waiting; /* for each stop */
    size_t next, waiting_count, claimants;
    double unserved; /* the sum of the waiting stops' claims */
} touring;

static void put_in_line(touring *touring, size_t index)
{
    touring->waiting[index] = true;
    touring->waiting_count++;
    touring->unserved += touring->tour->stops[index].claim;
    touring->next = min_u64(touring->next, index);
}

/* Shares the crews' time in proportion to the claims. What one does not use goes to the rest. */
static double slice_for(const touring *touring, double claim, double now)
{
    const tour *tour = touring->tour;
    double free_time = 0;
    if (isinf(tour->end))
        return INFINITY;
    for (size_t i = 0; i < tour->crew_count; i++)
        if (!tour->crews[i].is_retired)
            free_time +=
                tour->end - fmax(touring->sites[i] ? touring->sites[i]->planned_end : 0, now);
    return fmin(free_time * fmin(claim / fabs(touring->unserved), 1), tour->end - now);
}

static void set_times(const touring *touring, stop *stop, site *site)
{
    visit *visit = &stop->visit;
    double now = seconds_now(), slice = slice_for(touring, stop->claim, now);
    site->planned_end = now + slice;
    visit->most_final_seconds = fmin(fmax(slice, 0) / 3, MOST_FINAL_SECONDS);
    if (visit->stage == STAGE_FINAL)
        slice = slice < LEAST_SEARCH_SECONDS && touring->tour->count > 8
                    ? 0
                    : slice - fmin(0.4 * slice, MOST_FINAL_SECONDS);
    visit->slice_end = visit->stage == STAGE_LEADERS ? touring->tour->end : now + slice;
}

static void note_failure(site *site, ktune_status status, const char *message)
{
    if (status != KTUNE_OK && site->status == KTUNE_OK) {
        site->status = status;
        site->message = keep_format("%s", message);
    }
}

/* The leaders are timed only for as long as there is time. */
static bool has_waiting_stop(const touring *touring)
{
    const tour *tour = touring->tour;
    return touring->waiting_count > 0 && !interrupted() &&
           (tour->stops->visit.stage != STAGE_LEADERS || seconds_now() < tour->end);
}

static site *open_site(touring *touring)
{
    site *site = must(calloc(1, sizeof *site));
    while (!touring->waiting[touring->next])
        touring->next++;
    site->index = touring->next;
    stop *stop = &touring->tour->stops[site->index];
    set_times(touring, stop, site);
    stop->visit.sharers = divide_up(touring->tour->crew_count, touring->claimants);
    touring->waiting[site->index] = false;
    touring->waiting_count--;
    touring->unserved -= stop->claim;
    ktune_status status = session_open(touring->tour->tuning, &stop->visit, &site->session);
    note_failure(site, status, ktune_last_error());
    return site;
}

static site *neediest_site(const touring *touring)
{
    site *neediest = NULL;
    double greatest = 0;
    for (size_t i = 0; i < touring->tour->crew_count && !interrupted(); i++) {
        site *site = touring->sites[i];
        if (!site || site->session.is_dry)
            continue;
        double need = touring->tour->stops[site->index].claim / (double)site->hands;
        neediest = need > greatest ? site : neediest;
        greatest = fmax(need, greatest);
    }
    return neediest;
}

static bool has_other_crew(const tour *tour, const crew *crew)
{
    for (size_t i = 0; i < tour->crew_count; i++)
        if (&tour->crews[i] != crew && !tour->crews[i].is_retired)
            return true;
    return false;
}

/* A failure is the problem's if the device still works. Else a broken device would fail one problem
 * after another, faster than the sound ones could take them. */
static void lay_blame(const tour *tour, site *site, crew *crew, ktune_status status)
{
    if (status == KTUNE_OK)
        return;
    const char *message = keep_format("%s", ktune_last_error());
    bool is_broken = has_other_crew(tour, crew) && !interrupted() && crew_probe(crew) != KTUNE_OK;
    if (!is_broken || interrupted() || !has_other_crew(tour, crew)) {
        note_failure(site, status, message);
        return;
    }
    fprintf(stderr, "warning: %s is left out for %s from now on: %s\n", crew->name,
            crew->job.target.backend, ktune_last_error());
    crew_stop(crew);
    crew->is_retired = site->is_spoilt = true;
}

/* A spoilt visit starts again, from what the database has. */
static ktune_status close_site(touring *touring, site *site, crew *crew)
{
    const tour *tour = touring->tour;
    if (site->status == KTUNE_OK && !site->is_spoilt)
        lay_blame(tour, site, crew, session_conclude(&site->session, crew));
    if (site->is_spoilt) {
        put_in_line(touring, site->index);
        return KTUNE_OK;
    }
    if (site->status != KTUNE_OK)
        set_error("%s", site->message);
    return tour->ended(tour->state, site->index, &site->session, site->status);
}

/* The last crew to leave a site closes it. */
static ktune_status attend(touring *touring, site *site, size_t index)
{
    const tour *tour = touring->tour;
    visit *visit = &tour->stops[site->index].visit;
    crew *crew = &tour->crews[index];
    touring->sites[index] = site;
    visit->sharers = max_u64(visit->sharers, ++site->hands);
    if (site->status == KTUNE_OK)
        lay_blame(tour, site, crew, session_work(&site->session, crew));
    bool is_last = --site->hands == 0;
    ktune_status status = is_last ? close_site(touring, site, crew) : KTUNE_OK;
    touring->sites[index] = NULL;
    if (is_last) {
        session_free(&site->session);
        free(site);
    }
    return status;
}

static ktune_status go_round(void *state, size_t index)
{
    touring *touring = state;
    while (!touring->tour->crews[index].is_retired) {
        site *site = has_waiting_stop(touring) ? open_site(touring) : neediest_site(touring);
        if (!site)
            break;
        TRY(attend(touring, site, index));
    }
    return KTUNE_OK;
}

ktune_status tour_run(const tour *tour)
{
    touring touring = {tour, must(calloc(tour->crew_count, sizeof(site *))),
                       must(calloc(tour->count, sizeof(bool)))};
    for (size_t i = 0; i < tour->count; i++)
        if (tour->stops[i].claim > 0)
            put_in_line(&touring, i);
    touring.claimants = touring.waiting_count;
    ktune_status status = KTUNE_OK;
    while (status == KTUNE_OK && has_waiting_stop(&touring))
        status = in_turns(tour->crew_count, go_round, &touring);
    free(touring.sites);
    free(touring.waiting);
    return status;
}
