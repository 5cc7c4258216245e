#include "tuner/export/reach.h"

#include <math.h>
#include <string.h>

#include "backends/support/hash.h"
#include "kernels/engine/defaults.h"
#include "kernels/engine/pairs.h"
#include "runtime/range.h"

enum { NEIGHBOURS = 2048, FARTHEST_OCTAVES = 4 };

static void reach_last_resort(const question *asked)
{
    const kernel *kernel = asked->kernel->kernel;
    for (size_t i = kernel->variant_count; i-- > 0;) {
        candidate candidate;
        config config;
        if (!(asked->kernel->usable >> i & 1) || variant_vendor(&kernel->variants[i]))
            continue;
        candidate_init(&candidate, kernel, &kernel->variants[i], asked->target, asked->shape);
        candidate_align(&candidate, asked->alignments);
        if (candidate_take_default(&candidate, &config) == KTUNE_OK &&
            asked->load(asked->state, &candidate) == KTUNE_OK)
            return;
    }
}

/* A shape that breaks the rules, or that nothing runs, needs no program. */
static void reach_shape(question asked, shape shape, bool only_last_resort)
{
    uint8_t least[MAX_ARGS];
    memset(least, 1, sizeof least);
    asked.shape = &shape;
    if (shape_complete(asked.kernel->kernel, &shape) != KTUNE_OK)
        return;
    if (!only_last_resort)
        selection_choose(&asked, &(choice){0});
    reach_last_resort(&asked);
    asked.alignments = least;
    reach_last_resort(&asked);
}

static size_t count_tuned(const catalog_kernel *owner)
{
    size_t count = 0;
    for (int i = 0; i < owner->section_count; i++)
        count += owner->origins[i].is_shipped ? 0 : (size_t)owner->sections[i].entry_count;
    return count;
}

/* The user's tuned shapes, and then the usual ones. */
static shape seed_shape(const catalog_kernel *owner, size_t index)
{
    shape seed = shape_unset();
    size_t sizes = owner->kernel->size_count;
    for (int i = 0; i < owner->section_count; i++) {
        size_t count = owner->origins[i].is_shipped ? 0 : (size_t)owner->sections[i].entry_count;
        if (index < count) {
            memcpy(seed.sizes, owner->sections[i].entries + index * (sizes + 2),
                   sizes * sizeof *seed.sizes);
            return seed;
        }
        index -= count;
    }
    usual_shape(owner->kernel, index, &seed);
    return seed;
}

/* Only the sizes that must be given change. As in programs, most are round. */
static shape neighbour_of(const kernel *kernel, shape seed, uint64_t draw)
{
    for (size_t i = 0; i < kernel->size_count; i++) {
        draw = hash_number(draw, i);
        double octaves = ((double)(draw % 1024) / 512 - 1) * FARTHEST_OCTAVES;
        int64_t unit = draw / 1024 % 4 ? 16 : 1,
                size = (int64_t)fmin((double)seed.sizes[i] * exp2(octaves), INT32_MAX);
        if (size_follows_others(&kernel->sizes[i]))
            seed.sizes[i] = NOT_SET;
        else if (!kernel->sizes[i].fallback && draw / 4096 % 4)
            seed.sizes[i] = size > unit ? size / unit * unit : size + 1;
    }
    return seed;
}

/* From one size on. */
static void reach_every_flag(const question *question, shape shape, size_t first)
{
    const kernel *kernel = question->kernel->kernel;
    for (;
         first < kernel->size_count && !kernel->sizes[first].is_flag && !kernel->sizes[first].words;
         first++)
        if (size_follows_others(&kernel->sizes[first]))
            shape.sizes[first] = NOT_SET;
    if (first == kernel->size_count) {
        reach_shape(*question, shape, true);
        return;
    }
    for (shape.sizes[first] = 0; shape.sizes[first] <= flag_limit(&kernel->sizes[first]);
         shape.sizes[first]++)
        reach_every_flag(question, shape, first + 1);
}

void reach_programs(const question *question, const char *const *ranges, size_t range_count,
                    bool *fits)
{
    const catalog_kernel *owner = question->kernel;
    const kernel *kernel = owner->kernel;
    size_t tuned = count_tuned(owner), seeds = tuned ? tuned : USUAL_SHAPES;
    bool has_range = false;
    for (size_t i = 0; i < tuned; i++)
        reach_shape(*question, seed_shape(owner, i), false);
    for (size_t i = 0; i < kernel->check_shape_count; i++)
        reach_shape(*question, kernel->check_shapes[i], true);
    reach_every_flag(question,
                     tuned || !kernel->check_shape_count
                         ? seed_shape(owner, 0)
                         : kernel->check_shapes[kernel->check_shape_count - 1],
                     0);
    for (size_t i = 0; i < range_count; i++) {
        shape_range range;
        if (range_parse(kernel, ranges[i], &range) != KTUNE_OK)
            continue;
        has_range = fits[i] = true;
        for (size_t j = 0; j < range.count; j++)
            reach_shape(*question, range_shape(&range, j), false);
    }
    for (size_t i = 0; !has_range && i < NEIGHBOURS; i++)
        reach_shape(*question, neighbour_of(kernel, seed_shape(owner, i % seeds), i), false);
}
