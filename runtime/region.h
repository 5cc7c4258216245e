/* Where a section of a table has evidence, and how much it is expected to lose away from there.
 * Generated headers hold a copy of this file, so it is C99 and C++, and needs no library. */
#pragma once

#include "runtime/rule.h"

enum { KT_MOST_SIZES = 32, KT_ANY_PLACE = -1, KT_OCTAVE = 4 };

/* Places and distances are in quarters of an octave, and losses in shares of the best speed. */
typedef struct kt_region {
    int axis_count, place_count;
    short axes[KT_AXES]; /* the sizes that differ among the tuned shapes */
    const short *places; /* of those shapes: KT_AXES numbers each */
    /* The place of each size that they have in common, and else KT_ANY_PLACE. */
    short home[KT_MOST_SIZES];
    /* A bit for each size whose values are kinds. Another kind counts as half an octave, or as two
     * octaves if it changes the layout. */
    uint32_t flags, layouts;
    int reach; /* beyond which the default config is likely to be better */
    float loss, loss_by_distance;
} kt_region;

static inline int kt_root(int square)
{
    int root = 0;
    for (int bit = 1 << 10; bit > 0; bit /= 2)
        root += (root + bit) * (root + bit) <= square ? bit : 0;
    return root;
}

/* To the nearest tuned shape. */
static inline int kt_distance(const kt_region *region, const kt_problem *problem)
{
    short position[KT_AXES] = {0};
    int nearest = region->place_count > 0 ? 1 << 20 : 0;
    for (int i = 0; i < region->axis_count; i++)
        position[i] = kt_place(problem->sizes[region->axes[i]]);
    for (int p = 0; p < region->place_count; p++) {
        int square = kt_square_distance(region->places + p * KT_AXES, position);
        nearest = square < nearest ? square : nearest;
    }
    for (int i = 0; i < problem->size_count; i++) {
        int gap =
            region->home[i] == KT_ANY_PLACE ? 0 : kt_place(problem->sizes[i]) - region->home[i];
        if (gap != 0 && (region->flags >> i & 1))
            gap = region->layouts >> i & 1 ? 2 * KT_OCTAVE : KT_OCTAVE / 2;
        nearest += gap * gap;
    }
    return kt_root(nearest);
}

/* Two shapes in one place may still be a step apart. */
static inline float kt_expected_loss(const kt_region *region, int distance)
{
    return region->loss + region->loss_by_distance * (float)(distance + 1);
}
