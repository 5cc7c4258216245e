#include "runtime/evidence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "backends/support/text.h"
#include "kernels/engine/pairs.h"

_Static_assert((int)KT_MOST_SIZES == MAX_SIZES, "a region has a home for every size");

/* What a rule is taken to lose in a step from its shapes, until held-out shapes tell; and for how
 * many shapes that guess counts. */
#define USUAL_LOSS_BY_DISTANCE (0.3 / KT_OCTAVE)
#define GUESS_WEIGHT 4
/* Held-out shares flatter some rules more than others, so among good rules the nearest decides. */
#define LEAST_LOSS_BY_DISTANCE (0.08 / KT_OCTAVE)
#define USUAL_UNTUNED_SHARE 0.85
/* What it costs that the timings are another machine's, or another type's. */
#define SHIPPED_LOSS 0.02F
#define SIBLING_LOSS 0.02F
enum { MOST_REACH = 7 * KT_OCTAVE / 2, USERS_REACH = 3 * KT_OCTAVE, SPACING_SAMPLES = 16 };

bool section_is_sibling(const table_section *section, const kernel *kernel)
{
    ktune_dtype dtype = dtype_named(section->headings[TABLE_DTYPE]);
    if (!kernel->family || !dtype_is_float(dtype) || !dtype_is_float(kernel->dtype) ||
        dtypes[dtype].size != dtypes[kernel->dtype].size)
        return false;
    const struct kernel *other =
        kernel_find(built_in_kernels, section->headings[TABLE_KERNEL], dtype);
    return other && other != kernel && strcmp(other->family, kernel->family) == 0;
}

uint64_t variants_beyond_sibling(const table_section *section, const kernel *kernel,
                                 const target *target)
{
    const struct kernel *sibling = kernel_find(built_in_kernels, section->headings[TABLE_KERNEL],
                                               dtype_named(section->headings[TABLE_DTYPE]));
    uint64_t lacking = 0;
    for (size_t i = 0; i < kernel->variant_count; i++) {
        const variant *match = variant_find(sibling, kernel->variants[i].name);
        lacking |= (uint64_t)(!match || (target && variant_check_target(match, target) != KTUNE_OK))
                   << i;
    }
    return lacking;
}

typedef struct sites {
    short (*places)[MAX_SIZES];
    size_t count;
} sites;

static void add_entries(const table_section *section, const kernel *kernel, size_t most,
                        sites *sites)
{
    size_t stride = max_u64(divide_up(section->entry_count, most), 1);
    for (size_t e = 0; e < section->entry_count && sites->count < KT_MOST_ANCHORS; e += stride) {
        shape shape;
        if (shape_parse(kernel, section->entries[e].shape, &shape) != KTUNE_OK)
            continue;
        for (size_t i = 0; i < kernel->size_count; i++)
            sites->places[sites->count][i] = kt_place(shape.sizes[i]);
        sites->count++;
    }
}

/* Anchors are quicker to read than entries, and outlast them where a table is cut down. The sizes
 * that they leave out are those of any entry, unless they differ too and had no axis left. */
static void add_anchors(const table_section *section, const kernel *kernel, const kt_rule *rule,
                        sites *sites)
{
    add_entries(section, kernel, rule->axis_count < KT_AXES ? 1 : SPACING_SAMPLES, sites);
    for (size_t s = 1; s < sites->count; s++)
        for (size_t i = 0; i < kernel->size_count; i++)
            if (sites->places[s][i] != sites->places[0][i])
                sites->places[0][i] = KT_ANY_PLACE;
    for (size_t i = 0; sites->count == 0 && i < kernel->size_count; i++)
        sites->places[0][i] = KT_ANY_PLACE;
    for (sites->count = 0; sites->count < (size_t)rule->anchor_count; sites->count++) {
        memmove(sites->places[sites->count], sites->places[0], sizeof *sites->places);
        for (int i = 0; i < rule->axis_count; i++)
            sites->places[sites->count][rule->axes[i]] =
                rule->anchors[sites->count * KT_ANCHOR_SIZE + (size_t)i];
    }
}

static bool lends_to(const table_section *tuned, const table_section *anywhere)
{
    static const table_heading shared[] = {TABLE_BACKEND, TABLE_KERNEL, TABLE_DTYPE};
    bool lends = tuned->headings[TABLE_DEVICE] && !tuned->is_shipped;
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        lends &= strcmp(tuned->headings[shared[i]], anywhere->headings[shared[i]]) == 0;
    return lends;
}

static void add_lenders(const table *table, const table_section *anywhere, const kernel *kernel,
                        sites *sites)
{
    size_t lenders = 0;
    for (size_t i = 0; i < table->section_count; i++)
        lenders += lends_to(&table->sections[i], anywhere);
    for (size_t i = 0; lenders > 0 && i < table->section_count; i++)
        if (lends_to(&table->sections[i], anywhere))
            add_entries(&table->sections[i], kernel, divide_up(KT_MOST_ANCHORS, lenders), sites);
}

static ktune_status lay_out(const sites *sites, const kernel *kernel, arena *arena,
                            kt_region *region)
{
    for (size_t i = 0; i < kernel->size_count; i++) {
        bool counts = sites->count > 0 && !size_follows_others(&kernel->sizes[i]), differs = false;
        for (size_t s = 1; s < sites->count; s++)
            differs |= sites->places[s][i] != sites->places[0][i];
        region->home[i] = (short)(counts && !differs ? sites->places[0][i] : KT_ANY_PLACE);
        region->flags |= (uint32_t)kernel->sizes[i].is_flag << i;
        region->layouts |= expr_sizes(kernel->sizes[i].fallback);
        if (counts && differs && region->axis_count < KT_AXES)
            region->axes[region->axis_count++] = (short)i;
    }
    short *places = arena_take(arena, sites->count * KT_AXES + 1, sizeof *places);
    if (!places)
        return out_of_memory();
    region->places = places;
    region->place_count = (int)sites->count;
    for (size_t s = 0; s < sites->count; s++)
        for (int i = 0; i < region->axis_count; i++)
            places[s * KT_AXES + (size_t)i] = sites->places[s][region->axes[i]];
    return KTUNE_OK;
}

/* The usual distance from a tuned shape to the next, which is how far a held-out one was. */
static double spacing_of(const kt_region *region)
{
    double sum = 0, count = 0;
    int stride = (int)divide_up((size_t)region->place_count, SPACING_SAMPLES);
    for (int p = 0; region->place_count > 1 && p < region->place_count; p += stride) {
        int nearest = INT32_MAX;
        for (int q = 0; q < region->place_count; q++) {
            int square =
                kt_square_distance(region->places + p * KT_AXES, region->places + q * KT_AXES);
            nearest = q != p && square < nearest ? square : nearest;
        }
        sum += sqrt(nearest);
        count++;
    }
    return count > 0 ? sum / count : 0;
}

/* 0 if the heading gives none. */
static double share_in(const table_section *section, table_heading heading)
{
    double share = section->headings[heading] ? parse_real(section->headings[heading], NULL) : 0;
    return share > 0 ? fmin(share, 1) : 0;
}

/* A built-in default is good at any shape. A user's is any one config, so their rule goes further.
 */
static void weigh(const table_section *section, const kernel *kernel, kt_region *region)
{
    double spacing = spacing_of(region), held_out = share_in(section, TABLE_HELD_OUT),
           untuned = share_in(section, TABLE_UNTUNED);
    double shapes =
        held_out > 0 && region->place_count >= LEAST_HELD_OUT_SHAPES ? region->place_count : 0;
    double slope =
        (GUESS_WEIGHT * USUAL_LOSS_BY_DISTANCE + shapes * (1 - held_out) / (spacing + 1)) /
        (GUESS_WEIGHT + shapes);
    double gain = 1 - (untuned > 0 ? untuned : USUAL_UNTUNED_SHARE);
    region->loss_by_distance = (float)fmax(slope, LEAST_LOSS_BY_DISTANCE);
    region->loss = (section->is_shipped ? SHIPPED_LOSS : 0) +
                   (section_is_for(section, kernel) ? 0 : SIBLING_LOSS);
    region->reach =
        (int)(kernel->path ? USERS_REACH + spacing / 2 : fmin(floor(gain / slope) - 1, MOST_REACH));
}

ktune_status region_of_section(const table *table, const table_section *section,
                               const kernel *kernel, const kt_rule *rule, arena *arena,
                               kt_region *out_region)
{
    sites sites = {malloc(KT_MOST_ANCHORS * sizeof *sites.places)};
    if (!sites.places)
        return out_of_memory();
    if (!section->headings[TABLE_DEVICE])
        add_lenders(table, section, kernel, &sites);
    else if (rule->anchor_count > 0)
        add_anchors(section, kernel, rule, &sites);
    else
        add_entries(section, kernel, KT_MOST_ANCHORS, &sites);
    *out_region = (kt_region){0};
    ktune_status status = lay_out(&sites, kernel, arena, out_region);
    free(sites.places);
    if (status == KTUNE_OK)
        weigh(section, kernel, out_region);
    return status;
}
