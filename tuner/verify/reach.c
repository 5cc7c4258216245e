#include "tuner/verify/reach.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/manifest/source.h"
#include "tuner/support/memory.h"

enum { GROWTH = 8, MOST_GUARD_ROUNDS = 10 };
#define EXPLAINING_SECONDS 20
/* The longest that a long shape is expected to take; and on a device that cuts loops short. */
#define LONG_SECONDS 0.25
#define LOOP_SECONDS 3

void applicant_note(applicant *applicant, const suspect *suspect, const shape *loose)
{
    if (suspect->finding != FINDING_FAILED)
        return;
    if (!applicant->failure || suspect->failure->varies) {
        applicant->failure = suspect->failure;
        applicant->failed_at = *loose;
        applicant->failed_on = suspect->failed_on.kind;
    }
    /* Every further try of one that hangs would cost two timeouts. */
    if (suspect->failure->varies || suspect->failure->status == TRIAL_TIMEOUT)
        applicant->reach = suspect->failure->varies ? REACH_NONE : REACH_TUNED;
}

/* One applicant at one edge. */
typedef struct attempt {
    applicant *applicant;
    shape loose, complete;
    finding finding;
    bool is_done;
    double seconds; /* of the reference and a launch */
} attempt;

typedef struct attempts {
    attempt *items;
    size_t count;
} attempts;

/* Whether it may yet serve untuned shapes. */
static bool is_open(const applicant *applicant)
{
    return applicant->reach == REACH_UNKNOWN;
}

static void add_attempt(attempts *attempts, applicant *applicant, const shape *loose)
{
    attempt attempt = {applicant, *loose};
    if (edge_is_allowed(&applicant->source, loose, &attempt.complete))
        APPEND(attempts->items, attempts->count, attempt);
}

/* Drops the attempts that there was no time to compile, and the applicants that they belong to. */
static ktune_status compile_attempts(checker *checker, attempts *attempts, double until)
{
    placed_entrant *configs = must(calloc(attempts->count + 1, sizeof *configs));
    size_t compiled;
    for (size_t i = 0; i < attempts->count; i++)
        configs[i] = (placed_entrant){attempts->items[i].applicant->source.entrant,
                                      attempts->items[i].complete};
    ktune_status status = worker_pool_compile(checker->pool, checker->kernel, configs,
                                              attempts->count, until, &compiled);
    free(configs);
    while (compiled > 0 && compiled < attempts->count &&
           attempts->items[compiled].applicant == attempts->items[compiled - 1].applicant)
        compiled--;
    attempts->count = compiled;
    return status;
}

static bool is_late(const checker *checker)
{
    return seconds_now() > checker->gives_up_at;
}

/* All that are at the first one's shape share its fixtures. */
static ktune_status run_group(checker *checker, depth depth, attempt *first, const attempt *end)
{
    suspect *suspects = must(calloc((size_t)(end - first), sizeof *suspects));
    attempt **members = must(calloc((size_t)(end - first), sizeof *members));
    size_t count = 0;
    for (attempt *next = first; next < end; next++) {
        if (next->is_done || memcmp(&next->complete, &first->complete, sizeof(shape)) != 0)
            continue;
        next->is_done = true;
        if (is_open(next->applicant) &&
            guards_admit(&next->applicant->source.guards, &next->complete)) {
            members[count] = next;
            suspects[count++].entrant = next->applicant->source.entrant;
        }
    }
    ktune_status status =
        count ? checker_run(checker, &first->complete, depth, suspects, count) : KTUNE_OK;
    for (size_t i = 0; status == KTUNE_OK && i < count; i++) {
        attempt *member = members[i];
        member->finding = suspects[i].finding;
        member->seconds = checker->reference_seconds + suspects[i].launch_seconds;
        applicant_note(member->applicant, &suspects[i], &member->loose);
        if (member->finding == FINDING_FAILED && is_open(member->applicant))
            status = explain_failure(checker, member->applicant, &member->loose,
                                     seconds_now() + EXPLAINING_SECONDS);
    }
    free(suspects);
    free(members);
    return status;
}

static ktune_status run_attempts(checker *checker, depth depth, attempts *attempts)
{
    for (attempt *next = attempts->items; next && next < attempts->items + attempts->count; next++)
        if (!next->is_done && !is_late(checker))
            TRY(run_group(checker, depth, next, attempts->items + attempts->count));
    return KTUNE_OK;
}

static void add_edges(attempts *attempts, applicant *applicant)
{
    shape edges[MOST_EDGES];
    applicant->base = edge_base(&applicant->source);
    for (size_t i = 0, count = edge_list(&applicant->source, &applicant->base, edges); i < count;
         i++)
        add_attempt(attempts, applicant, &edges[i]);
}

static ktune_status try_further_edges(checker *checker, applicant *applicants, size_t count)
{
    attempts attempts = {0};
    for (applicant *next = applicants; next < applicants + count; next++) {
        shape edges[MOST_EDGES];
        size_t first = edge_list(&next->source, &next->base, edges);
        for (size_t i = first, end = edge_list_further(&next->source, &next->base, first, edges);
             is_open(next) && i < end; i++)
            add_attempt(&attempts, next, &edges[i]);
    }
    ktune_status status =
        attempts.count ? compile_attempts(checker, &attempts, checker->gives_up_at) : KTUNE_OK;
    if (status == KTUNE_OK)
        status = run_attempts(checker, DEPTH_FURTHER, &attempts);
    free(attempts.items);
    return status;
}

/* ---- Long shapes ---- */

static bool may_loop(const variant *variant)
{
    for (const launch_spec *launch = variant->launches;
         launch < variant->launches + variant->launch_count; launch++)
        if (launch->language == LANGUAGE_SPIRV || launch->helpers ||
            source_mentions(launch->text, "for") || source_mentions(launch->text, "while"))
            return true;
    return false;
}

/* The time grows as it did in the last step: at least with the length, and at most with its cube.
 */
static bool has_time_to_grow(const checker *checker, const attempt *latest, double seconds_before)
{
    const variant *variant = &checker->kernel->variants[latest->applicant->source.entrant.variant];
    bool is_cut_short = checker->pool->job.target.limits[LIMIT_LOOP] && may_loop(variant);
    double growth = fmin(fmax(latest->seconds / seconds_before, GROWTH), GROWTH * GROWTH * GROWTH);
    return latest->seconds * growth <= (is_cut_short ? LOOP_SECONDS : LONG_SECONDS);
}

/* The longest step that the buffers have room for, if it is long enough to be worth a try. */
static void add_longer(attempts *attempts, applicant *applicant, size_t axis, int64_t length)
{
    const int64_t longest = INT64_C(1) << 50; /* for a size that no buffer follows */
    for (int growth = GROWTH; growth >= 2 && length < longest; growth /= 2) {
        shape longer = edge_long(&applicant->source, &applicant->base, axis, length * growth + 1);
        if (longer.sizes[axis] > length + length / 2) {
            add_attempt(attempts, applicant, &longer);
            return;
        }
    }
}

/* A race needs many workgroups to show, and a counter or a loop overflows only at some length. */
static ktune_status grow_along(checker *checker, applicant *applicants, size_t count, size_t axis)
{
    attempts steps = {0};
    double *seconds_before = must(calloc(count, sizeof *seconds_before));
    ktune_status status = KTUNE_OK;
    for (applicant *next = applicants; next < applicants + count; next++)
        if (is_open(next))
            add_longer(&steps, next, axis, next->base.sizes[axis]);
    while (status == KTUNE_OK && steps.count > 0) {
        attempts taken = steps;
        steps = (attempts){0};
        status = run_attempts(checker, DEPTH_LARGE, &taken);
        for (const attempt *step = taken.items; step < taken.items + taken.count; step++) {
            double *before = &seconds_before[step->applicant - applicants];
            if (step->finding != FINDING_NONE && is_open(step->applicant) &&
                has_time_to_grow(checker, step, *before > 0 ? *before : step->seconds))
                add_longer(&steps, step->applicant, axis, step->loose.sizes[axis]);
            *before = step->seconds;
        }
        free(taken.items);
    }
    free(steps.items);
    free(seconds_before);
    return status;
}

/* ---- All of it ---- */

/* Guards that came from some edges give new edges, which must pass too. */
static ktune_status confirm_guards(checker *checker, applicant *applicant)
{
    for (int round = 0; round < MOST_GUARD_ROUNDS && is_open(applicant); round++) {
        guard_list before = applicant->source.guards;
        attempts attempts = {0};
        add_edges(&attempts, applicant);
        ktune_status status = run_attempts(checker, DEPTH_EDGE, &attempts);
        free(attempts.items);
        TRY(status);
        TRY(try_further_edges(checker, applicant, 1));
        // NOLINTNEXTLINE: a copy has the same padding
        if (memcmp(&before, &applicant->source.guards, sizeof before) == 0)
            return KTUNE_OK;
    }
    applicant->reach = is_open(applicant) ? REACH_TUNED : applicant->reach;
    return KTUNE_OK;
}

static ktune_status check_all(checker *checker, applicant *applicants, size_t count,
                              attempts *attempts)
{
    const kernel *kernel = checker->kernel;
    TRY(run_attempts(checker, DEPTH_EDGE, attempts));
    TRY(try_further_edges(checker, applicants, count));
    for (size_t axis = 0; kernel->path && axis < kernel->size_count; axis++)
        if (size_is_amount(&kernel->sizes[axis]))
            TRY(grow_along(checker, applicants, count, axis));
    for (applicant *next = applicants; next < applicants + count; next++) {
        if (next->failure) {
            TRY(confirm_bounds(checker, next, seconds_now() + EXPLAINING_SECONDS));
            TRY(confirm_guards(checker, next));
        }
        if (is_open(next) && is_late(checker))
            next->reach = next->failure ? REACH_TUNED : REACH_UNKNOWN;
        else if (is_open(next))
            next->reach = next->source.guards.count > 0 ? REACH_GUARDED : REACH_ALL;
    }
    return KTUNE_OK;
}

ktune_status reach_find(checker *checker, applicant *applicants, size_t count, double until)
{
    attempts attempts = {0};
    for (size_t i = 0; i < count; i++) {
        applicants[i].reach = REACH_UNKNOWN;
        add_edges(&attempts, &applicants[i]);
    }
    size_t wanted = attempts.count;
    ktune_status status = compile_attempts(checker, &attempts, until);
    if (attempts.count < wanted)
        count = (size_t)(attempts.items[attempts.count].applicant - applicants);
    if (status == KTUNE_OK && count > 0)
        status = check_all(checker, applicants, count, &attempts);
    free(attempts.items);
    return status;
}
