/* Finds the condition on one size that parts the shapes at which a config fails from the others. */
#include <stdlib.h>
#include <string.h>

#include "tuner/verify/reach.h"

enum { MOST_MODULI = 48, MOST_HALVINGS = 12, NEARBY = 256 };

/* One size varies, and the others are as in `context`, where the config is right. */
typedef struct inquiry {
    checker *checker;
    applicant *applicant;
    double until;
    ktune_status status;
    shape context;
    size_t axis;
    int64_t good, bad;
} inquiry;

static bool may_go_on(const inquiry *inquiry)
{
    return inquiry->status == KTUNE_OK && inquiry->applicant->reach == REACH_UNKNOWN &&
           seconds_now() < inquiry->until;
}

static finding try_shape(inquiry *inquiry, const shape *loose)
{
    applicant *applicant = inquiry->applicant;
    suspect suspect = {applicant->source.entrant};
    shape complete;
    if (!may_go_on(inquiry) || !edge_is_allowed(&applicant->source, loose, &complete))
        return FINDING_NONE;
    bool is_long = false;
    for (size_t i = 0; i < applicant->source.kernel->size_count; i++)
        is_long |= loose->sizes[i] > 4 * applicant->base.sizes[i] + 4096;
    inquiry->status =
        checker_run(inquiry->checker, &complete, is_long ? DEPTH_LARGE : DEPTH_EDGE, &suspect, 1);
    if (inquiry->status != KTUNE_OK)
        return FINDING_NONE;
    applicant_note(applicant, &suspect, loose);
    return suspect.finding;
}

static finding try_size(inquiry *inquiry, int64_t size)
{
    shape changed = inquiry->context;
    changed.sizes[inquiry->axis] = size;
    return size == inquiry->good  ? FINDING_RIGHT
           : size == inquiry->bad ? FINDING_FAILED
           : size < 1             ? FINDING_NONE
                                  : try_shape(inquiry, &changed);
}

/* Replaces a guard of the same kind on that size, which the new one implies. */
static bool add_guard(const inquiry *inquiry, int kind, int64_t number, int64_t remainder)
{
    guard_list *guards = &inquiry->applicant->source.guards;
    int place = 0;
    while (place < guards->count &&
           (guards->items[place].size != (int)inquiry->axis || guards->items[place].kind != kind))
        place++;
    guards->items[place] = (kt_guard){0, (int)inquiry->axis, kind, number, remainder};
    guards->count += place == guards->count;
    return true;
}

/* The steps between the sizes that the guards allow so far. */
static int64_t known_modulus(const inquiry *inquiry)
{
    const guard_list *guards = &inquiry->applicant->source.guards;
    for (int i = 0; i < guards->count; i++)
        if (guards->items[i].size == (int)inquiry->axis && guards->items[i].kind == KT_REMAINDER)
            return guards->items[i].number;
    return 1;
}

/* ---- Remainders ---- */

/* A failure that is a matter of remainders shows next to the good size too. */
static bool fails_nearby(inquiry *inquiry)
{
    int64_t step = known_modulus(inquiry), good = inquiry->good;
    return try_size(inquiry, good - step) == FINDING_FAILED ||
           try_size(inquiry, good + step) == FINDING_FAILED ||
           try_size(inquiry, inquiry->bad % NEARBY + (good / NEARBY + 1) * NEARBY) ==
               FINDING_FAILED;
}

static bool is_right_in_steps_of(inquiry *inquiry, int64_t modulus)
{
    size_t right = 0;
    if ((inquiry->bad - inquiry->good) % modulus == 0 || modulus % known_modulus(inquiry) != 0)
        return false;
    for (int steps = 1; steps <= 3; steps++) {
        finding finding = try_size(inquiry, inquiry->good + steps * modulus);
        if (finding == FINDING_FAILED)
            return false;
        right += finding == FINDING_RIGHT;
    }
    return right > 0;
}

static bool is_tile_size(const inquiry *inquiry, int64_t number)
{
    const edge_source *source = &inquiry->applicant->source;
    const variant *variant = &source->kernel->variants[source->entrant.variant];
    for (size_t i = 0; i < variant->param_count; i++)
        if (value_number(variant->params[i].values[source->entrant.config.choices[i]]) ==
            (double)number)
            return true;
    return (number & (number - 1)) == 0;
}

/* First the divisors of the good size, and then tile sizes that leave a remainder, as a halo does.
 */
static bool find_remainder(inquiry *inquiry)
{
    int64_t good = inquiry->good, tried = 0;
    for (int divides = 1; divides >= 0; divides--) {
        for (int64_t modulus = 2; modulus <= good && modulus <= 1 << 20 && tried < MOST_MODULI;
             modulus++) {
            if ((good % modulus == 0) != divides || (!divides && !is_tile_size(inquiry, modulus)))
                continue;
            tried++;
            if (is_right_in_steps_of(inquiry, modulus))
                return add_guard(inquiry, KT_REMAINDER, modulus, good % modulus);
        }
    }
    return false;
}

static bool find_power_of_two(inquiry *inquiry)
{
    int64_t good = inquiry->good;
    if (good < 4 || (good & (good - 1)) != 0 || (inquiry->bad & (inquiry->bad - 1)) == 0 ||
        try_size(inquiry, good / 4 * 3) == FINDING_RIGHT)
        return false;
    return (try_size(inquiry, 2 * good) == FINDING_RIGHT ||
            try_size(inquiry, good / 2) == FINDING_RIGHT) &&
           add_guard(inquiry, KT_POWER_OF_TWO, 0, 0);
}

/* ---- Bounds ---- */

/* The bound is the furthest size that was seen to be right. */
static bool find_bound(inquiry *inquiry)
{
    const edge_source *source = &inquiry->applicant->source;
    int64_t good = inquiry->good, bad = inquiry->bad;
    for (int i = 0; i < MOST_HALVINGS && llabs(bad - good) > 1 + (good > 1 << 16 ? good / 8 : 0);
         i++) {
        shape from = inquiry->context, wanted = from;
        from.sizes[inquiry->axis] = good;
        wanted.sizes[inquiry->axis] = (good + bad) / 2;
        int64_t middle = edge_near(source, &from, &wanted).sizes[inquiry->axis];
        bool is_between = (middle > good) != (middle > bad) && middle != good && middle != bad;
        if (is_between && try_size(inquiry, middle) == FINDING_RIGHT)
            good = middle;
        else
            bad = is_between ? middle : (good + bad) / 2;
    }
    return add_guard(inquiry, bad > good ? KT_AT_MOST : KT_AT_LEAST, good, 0);
}

/* ---- The size at fault ---- */

/* Goes from a right shape to the wrong one, a size at a time. */
static bool find_axis(inquiry *inquiry, const shape *wrong)
{
    const kernel *kernel = inquiry->applicant->source.kernel;
    for (size_t axis = 0; axis < kernel->size_count; axis++) {
        shape next = inquiry->context;
        if (next.sizes[axis] == wrong->sizes[axis])
            continue;
        next.sizes[axis] = wrong->sizes[axis];
        finding finding =
            memcmp(&next, wrong, sizeof next) == 0 ? FINDING_FAILED : try_shape(inquiry, &next);
        if (finding == FINDING_FAILED) {
            inquiry->axis = axis;
            inquiry->good = inquiry->context.sizes[axis];
            inquiry->bad = wrong->sizes[axis];
            return !size_follows_others(&kernel->sizes[axis]);
        }
        if (finding == FINDING_RIGHT)
            inquiry->context = next;
    }
    return false;
}

static bool find_guard(inquiry *inquiry, const shape *wrong)
{
    applicant *applicant = inquiry->applicant;
    bool has_base = memcmp(wrong, &applicant->base, sizeof *wrong) != 0 &&
                    try_shape(inquiry, &applicant->base) == FINDING_RIGHT;
    inquiry->context = has_base ? applicant->base : applicant->source.tuned;
    if (!find_axis(inquiry, wrong))
        return false;
    if (applicant->source.kernel->sizes[inquiry->axis].is_flag)
        return add_guard(inquiry, inquiry->bad > inquiry->good ? KT_AT_MOST : KT_AT_LEAST,
                         inquiry->good, 0);
    return (fails_nearby(inquiry) && (find_remainder(inquiry) || find_power_of_two(inquiry))) ||
           find_bound(inquiry);
}

/* Guards that exclude the tuned shape itself, or leave only it, describe nothing. */
static bool leaves_room(const edge_source *source)
{
    shape complete, edges[MOST_EDGES];
    return edge_is_allowed(source, &source->tuned, &complete) &&
           edge_list(source, &source->tuned, edges) > 1;
}

ktune_status explain_failure(checker *checker, applicant *applicant, const shape *failed_at,
                             double until)
{
    inquiry inquiry = {checker, applicant, until};
    bool is_explained =
        find_guard(&inquiry, failed_at) && may_go_on(&inquiry) && leaves_room(&applicant->source);
    if (!is_explained && applicant->reach == REACH_UNKNOWN)
        applicant->reach = REACH_TUNED;
    return inquiry.status;
}

/* ---- Bounds together ---- */

/* With each other amount at twice its tuned value, or as near to that as is allowed. */
static bool fails_at_corner(inquiry *inquiry, const kt_guard *bound)
{
    const applicant *applicant = inquiry->applicant;
    const edge_source *source = &applicant->source;
    shape corner = edge_long(source, &applicant->base, (size_t)bound->size, bound->number),
          complete;
    shape thin = corner;
    for (size_t i = 0; i < source->kernel->size_count; i++) {
        if ((int)i == bound->size || !size_is_amount(&source->kernel->sizes[i]))
            continue;
        shape wider = corner;
        for (wider.sizes[i] = 2 * source->tuned.sizes[i]; wider.sizes[i] > corner.sizes[i];
             wider.sizes[i] /= 2)
            if (edge_is_allowed(source, &wider, &complete))
                corner = wider;
    }
    return memcmp(&corner, &thin, sizeof thin) != 0 &&
           try_shape(inquiry, &corner) == FINDING_FAILED;
}

ktune_status confirm_bounds(checker *checker, applicant *applicant, double until)
{
    inquiry inquiry = {checker, applicant, until};
    const edge_source *source = &applicant->source;
    bool is_joint = false;
    for (const kt_guard *guard = source->guards.items;
         !is_joint && guard < source->guards.items + source->guards.count; guard++)
        is_joint = guard->kind == KT_AT_MOST &&
                   size_is_amount(&source->kernel->sizes[guard->size]) &&
                   fails_at_corner(&inquiry, guard);
    for (; is_joint && inquiry.axis < source->kernel->size_count; inquiry.axis++)
        if (size_is_amount(&source->kernel->sizes[inquiry.axis]))
            add_guard(&inquiry, KT_AT_MOST, source->tuned.sizes[inquiry.axis], 0);
    return inquiry.status;
}
