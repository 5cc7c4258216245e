/* The order in which a table's configs are offered to a device. Generated headers hold a copy of
 * this file, so it is C99 and C++, and needs no library. */
#pragma once

#include "runtime/region.h"

enum {
    KT_TIER_EXACT = 1,
    KT_TIER_RULE,
    KT_TIER_ARCHITECTURE,
    KT_TIER_VENDOR,
    KT_TIER_ANYWHERE,
    KT_TIER_DEFAULT
};

static inline const char *kt_tier_name(int tier)
{
    static const char *const names[] = {"exact",  "rule",     "architecture",
                                        "vendor", "anywhere", "default"};
    return names[tier - KT_TIER_EXACT];
}

/* Any text may be NULL, and any ID 0. */
typedef struct kt_identity {
    const char *model, *name, *architecture, *backend;
    unsigned long vendor_id, device_id;
} kt_identity;

/* A condition on one size, under which the tuner found a config right at untuned shapes. */
enum { KT_REMAINDER, KT_AT_LEAST, KT_AT_MOST, KT_POWER_OF_TWO };

typedef struct kt_guard {
    int config; /* its index in the section; or for a variant's default config, -1 less the
                   variant's */
    int size, kind;
    int64_t number, remainder;
} kt_guard;

/* The first of a config's guards that the sizes break, or NULL. */
static inline const kt_guard *kt_broken_guard(const kt_guard *guards, int count, int config,
                                              const int64_t *sizes)
{
    for (int i = 0; i < count; i++) {
        const kt_guard *guard = &guards[i];
        int64_t size = sizes[guard->size];
        if (guard->config == config &&
            (guard->kind == KT_REMAINDER  ? size % guard->number != guard->remainder
             : guard->kind == KT_AT_LEAST ? size < guard->number
             : guard->kind == KT_AT_MOST  ? size > guard->number
                                          : (size & (size - 1)) != 0))
            return guard;
    }
    return 0;
}

typedef struct kt_section {
    kt_identity tuned_on; /* with no model for `anywhere` */
    double compute_units;
    int first_config, config_count; /* among the kernel's; the rule's come first */
    kt_rule rule;
    int entry_count;
    const int64_t *entries; /* in order, each as its sizes, its config and its nanoseconds */
    int guard_count;
    const kt_guard *guards;
    kt_region region;
} kt_section;

static inline int kt_same(const char *a, const char *b)
{
    return a && b && a[0] && strcmp(a, b) == 0;
}

enum { KT_OTHER_BACKEND = 2, KT_UNRELATED = 8 };

/* The lower, the closer. A driver's compiler matters more than the model within an architecture. */
static inline int kt_kinship(const kt_identity *tuned, const kt_identity *device)
{
    int other = device->backend && !kt_same(tuned->backend, device->backend);
    int vendor = tuned->vendor_id != 0 && tuned->vendor_id == device->vendor_id;
    if (!tuned->model)
        return 6 + other;
    if (kt_same(tuned->model, device->model) || kt_same(tuned->name, device->name) ||
        (vendor && tuned->device_id != 0 && tuned->device_id == device->device_id))
        return 2 * other;
    if (vendor && kt_same(tuned->architecture, device->architecture))
        return 1 + 2 * other;
    return vendor ? 4 + other : KT_UNRELATED;
}

static inline int kt_tier_of(int kinship)
{
    return kinship == 0  ? KT_TIER_RULE
           : kinship < 4 ? KT_TIER_ARCHITECTURE
           : kinship < 6 ? KT_TIER_VENDOR
                         : KT_TIER_ANYWHERE;
}

/* Gives the entry's config and time, or NULL. */
static inline const int64_t *kt_find_entry(const kt_section *section, const kt_problem *problem)
{
    int count = problem->size_count;
    for (int low = 0, high = section->entry_count; low < high;) {
        int middle = (low + high) / 2, i = 0;
        const int64_t *entry = section->entries + middle * (count + 2);
        while (i < count && entry[i] == problem->sizes[i])
            i++;
        if (i == count)
            return entry + count;
        if (entry[i] < problem->sizes[i])
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

/* The functions get the walk itself as their state, and configs by their index in the section. */
typedef struct kt_walk {
    kt_problem problem;
    kt_count_tiles *count_tiles;
    int (*accept)(struct kt_walk *walk, int config,
                  double us);                  /* ends the walk unless it gives 0 */
    int (*find_standby)(struct kt_walk *walk); /* gives -1 if the rule lacks it; may be NULL */
    const kt_section *section;
    int kinship, tier, distance; /* of that section */
} kt_walk;

static inline int kt_offer_config(kt_walk *walk, int config, double us)
{
    const kt_section *section = walk->section;
    return !kt_broken_guard(section->guards, section->guard_count, config, walk->problem.sizes) &&
           walk->accept(walk, config, us);
}

static inline int kt_offer_rule(kt_walk *walk)
{
    const kt_section *section = walk->section;
    kt_estimate ranked[KT_MOST_RANKED];
    kt_problem problem = walk->problem;
    if (!(problem.compute_units >= 1))
        problem.compute_units = section->compute_units >= 1 ? section->compute_units : 1;
    uint64_t listed = 0;
    int standby = walk->find_standby ? walk->find_standby(walk) : -1;
    for (int others = 0; others <= 1; others++) {
        int count = kt_rank(&section->rule, &problem, standby, others, &listed, walk->count_tiles,
                            walk, ranked);
        for (int i = 0; i < count; i++)
            if (kt_offer_config(walk, ranked[i].config, ranked[i].us))
                return 1;
    }
    for (int c = 0; walk->tier == KT_TIER_ANYWHERE && c < section->config_count; c++)
        if (kt_offer_config(walk, c, 0))
            return 1;
    return 0;
}

static inline int kt_offer_exact(kt_walk *walk, const kt_section *sections, const int *kinships,
                                 int count)
{
    walk->tier = KT_TIER_EXACT;
    walk->kinship = walk->distance = 0;
    for (int i = 0; i < count; i++) {
        const int64_t *entry = kinships[i] == 0 ? kt_find_entry(&sections[i], &walk->problem) : 0;
        walk->section = &sections[i];
        if (entry && walk->accept(walk, (int)entry[0], (double)entry[1] / 1000))
            return 1;
    }
    return 0;
}

enum { KT_MOST_OFFERED = 64 };

/* A distance takes a scan of the section's shapes, and most sections never get a turn. So each
 * stands in line as if it were at distance 0, and is measured when it comes to the front. */
typedef struct kt_standing {
    int section, is_measured, distance;
    float loss;
} kt_standing;

/* `anywhere` takes no notice of the shape, and so comes last. */
static inline float kt_loss_of(const kt_section *section, int kinship, int distance)
{
    static const float losses[KT_UNRELATED] = {0, 0.03F, 0.15F, 0.2F, 0.25F, 0.3F, 100, 200};
    return losses[kinship] + kt_expected_loss(&section->region, distance);
}

static inline int kt_precedes(kt_standing a, kt_standing b)
{
    return a.loss < b.loss || (a.loss <= b.loss && a.section < b.section);
}

/* Lists the sections that are expected to lose the least first. */
static inline int kt_line_up(const kt_section *sections, const int *kinships, int count,
                             kt_standing *line)
{
    int length = 0;
    for (int i = 0; i < count; i++) {
        if (kinships[i] >= KT_UNRELATED)
            continue;
        kt_standing next = {i, 0, 0, kt_loss_of(&sections[i], kinships[i], 0)};
        int place = length;
        for (; place > 0 && kt_precedes(next, line[place - 1]); place--)
            line[place] = line[place - 1];
        line[place] = next;
        length += length < KT_MOST_OFFERED;
    }
    return length;
}

/* Measures the line's first, and moves it back to its true place. */
static inline void kt_measure_first(const kt_problem *problem, const kt_section *sections,
                                    const int *kinships, kt_standing *line, int length)
{
    kt_standing first = line[0];
    int place = 0;
    first.is_measured = 1;
    first.distance = kt_distance(&sections[first.section].region, problem);
    first.loss = kt_loss_of(&sections[first.section], kinships[first.section], first.distance);
    for (; place + 1 < length && kt_precedes(line[place + 1], first); place++)
        line[place] = line[place + 1];
    line[place] = first;
}

/* Whether any config was accepted. The default config comes between the sections that reach this
 * shape and those that it is `beyond`. */
static inline int kt_offer(kt_walk *walk, const kt_section *sections, const int *kinships,
                           int count, int beyond)
{
    kt_standing line[KT_MOST_OFFERED + 1];
    if (!beyond && kt_offer_exact(walk, sections, kinships, count))
        return 1;
    int length = kt_line_up(sections, kinships, count, line);
    for (int i = 0; i < length; i++) {
        while (!line[i].is_measured)
            kt_measure_first(&walk->problem, sections, kinships, line + i, length - i);
        walk->section = &sections[line[i].section];
        walk->kinship = kinships[line[i].section];
        walk->tier = kt_tier_of(walk->kinship);
        walk->distance = line[i].distance;
        if ((walk->distance > walk->section->region.reach) == beyond && kt_offer_rule(walk))
            return 1;
    }
    return 0;
}

/* The guard that keeps a variant's default config from these sizes, or NULL. What the closest
 * sections say holds, since one device's limit need not be another's. */
static inline const kt_guard *kt_default_guard(const kt_section *sections, const int *kinships,
                                               int count, int variant, const int64_t *sizes)
{
    const kt_guard *broken = 0;
    int closest = KT_UNRELATED;
    for (int i = 0; i < count; i++)
        closest = kinships[i] < closest ? kinships[i] : closest;
    for (int i = 0; i < count && !broken; i++)
        if (kinships[i] == closest)
            broken =
                kt_broken_guard(sections[i].guards, sections[i].guard_count, -1 - variant, sizes);
    return broken;
}
