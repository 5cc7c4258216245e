#include "tuner/verify/edges.h"

#include <math.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "backends/support/numbers.h"
#include "kernels/engine/pairs.h"

enum { LINEAR_STEPS = 300, MOST_CHECK_SHAPES = 16 };

/* Of the product of a base's sizes, which is about the work of a matrix product. A built-in kernel
 * has larger tiles to fill, and a quicker reference. */
static double most_volume(const kernel *kernel)
{
    return kernel->path ? 0x1p21 : 0x1p24;
}

static bool is_same_shape(const shape *a, const shape *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static shape loosened(const kernel *kernel, const shape *complete)
{
    shape loose = *complete;
    for (size_t i = 0; i < kernel->size_count; i++) {
        shape without = *complete;
        without.sizes[i] = NOT_SET;
        if (size_follows_others(&kernel->sizes[i]) &&
            shape_complete(kernel, &without) == KTUNE_OK && without.sizes[i] == complete->sizes[i])
            loose.sizes[i] = NOT_SET;
    }
    return loose;
}

static double buffer_bytes(candidate *candidate)
{
    double bytes = 0;
    for (size_t i = 0; i < candidate->kernel->arg_count; i++) {
        launch_arg sized;
        if (candidate_arg(candidate, candidate->variant->args[i], &sized) == KTUNE_OK)
            bytes += (double)sized.bytes;
    }
    return bytes;
}

edge_source edge_source_of(const kernel *kernel, const target *target, const entrant *entrant,
                           const shape *tuned)
{
    candidate sizes;
    candidate_init(&sizes, kernel, kernel->variants, target, tuned);
    /* Only a very long input shows a loop that the device cuts short. */
    double most_bytes = (double)(target->limits[LIMIT_LOOP] ? 256 * MIB : 32 * MIB);
    return (edge_source){kernel, target, *entrant, loosened(kernel, tuned),
                         .most_bytes = fmax(most_bytes, 1.25 * buffer_bytes(&sizes))};
}

/* A file's floats suit any shape that needs as many. Its integers may be indices, and expected
 * results are those of one shape. */
static bool files_suit(const edge_source *source, candidate *candidate, const shape *loose)
{
    const kernel *kernel = source->kernel;
    for (size_t i = 0; i < kernel->arg_count; i++) {
        const arg_spec *arg = kernel->variants->args[i];
        if (!arg->fill.file && !arg->expected.file)
            continue;
        shape tuned = source->tuned;
        struct candidate before;
        shape_complete(kernel, &tuned);
        candidate_init(&before, kernel, kernel->variants, source->target, &tuned);
        if (arg->expected.file || arg->fill.files || !dtype_is_float(arg->declared.type)
                ? !is_same_shape(loose, &source->tuned)
                : candidate_number(candidate, arg->size, 0) !=
                      candidate_number(&before, arg->size, 0))
            return false;
    }
    return true;
}

bool edge_is_allowed(const edge_source *source, const shape *loose, shape *out_complete)
{
    candidate candidate;
    *out_complete = *loose;
    return shape_complete(source->kernel, out_complete) == KTUNE_OK &&
           guards_admit(&source->guards, out_complete) &&
           candidate_enter(&candidate, source->kernel, source->target, out_complete,
                           &source->entrant, NULL) == KTUNE_OK &&
           buffer_bytes(&candidate) <= source->most_bytes && files_suit(source, &candidate, loose);
}

/* Makes the change only if the result is allowed, and is not where it started. */
static bool try_size(const edge_source *source, shape *shape, size_t axis, int64_t size)
{
    struct shape changed = *shape, complete;
    changed.sizes[axis] = size;
    if (size < 1 || size == shape->sizes[axis] || !edge_is_allowed(source, &changed, &complete))
        return false;
    *shape = changed;
    return true;
}

/* Goes on past `wanted`, away from where the size was, and then looks on the near side. Multiples
 * of a power of two and of the size itself reach what the constraints leave far apart. */
static void move_axis(const edge_source *source, shape *shape, size_t axis, int64_t wanted)
{
    int64_t start = shape->sizes[axis], direction = wanted > start ? 1 : -1;
    for (int64_t step = 0; step < LINEAR_STEPS; step++)
        if (try_size(source, shape, axis, wanted + direction * step))
            return;
    for (int64_t step = 1; step < LINEAR_STEPS && wanted - direction * step != start; step++)
        if (try_size(source, shape, axis, wanted - direction * step))
            return;
    for (int64_t unit = 256; unit <= (wanted > start ? wanted : start); unit *= 2)
        if (try_size(source, shape, axis,
                     (wanted / unit + (direction > 0 || wanted < unit)) * unit))
            return;
    if (start > 0 && direction > 0)
        try_size(source, shape, axis, (wanted + start - 1) / start * start);
}

shape edge_near(const edge_source *source, const shape *from, const shape *wanted)
{
    const kernel *kernel = source->kernel;
    shape reached = *from, complete;
    if (edge_is_allowed(source, wanted, &complete))
        return *wanted;
    for (size_t i = 0; i < kernel->size_count; i++) {
        shape changed = reached;
        changed.sizes[i] = wanted->sizes[i];
        if (edge_is_allowed(source, &changed, &complete))
            reached = changed;
        else if (size_is_amount(&kernel->sizes[i]) && wanted->sizes[i] != reached.sizes[i])
            move_axis(source, &reached, i, wanted->sizes[i]);
    }
    return reached;
}

static double volume_of(const kernel *kernel, const shape *shape)
{
    double volume = 1;
    for (size_t i = 0; i < kernel->size_count; i++)
        volume *= size_is_amount(&kernel->sizes[i]) ? fmax((double)shape->sizes[i], 1) : 1;
    return volume;
}

/* One size may stand for the side of a square or a cube. */
static bool is_quick(const edge_source *source, const shape *loose, double times_base)
{
    const kernel *kernel = source->kernel;
    double most = times_base * most_volume(kernel);
    shape complete = *loose;
    candidate sizes;
    if (volume_of(kernel, loose) > most || shape_complete(kernel, &complete) != KTUNE_OK)
        return volume_of(kernel, loose) <= most;
    candidate_init(&sizes, kernel, kernel->variants, source->target, &complete);
    return buffer_bytes(&sizes) <= most / 2 &&
           candidate_number(&sizes, kernel->flops, 0) <= 8 * most;
}

shape edge_base(const edge_source *source)
{
    const kernel *kernel = source->kernel;
    shape wanted = source->tuned;
    for (int64_t unit = 1 << 16; unit >= 8 && !is_quick(source, &wanted, 1); unit /= 2) {
        for (size_t i = 0; i < kernel->size_count; i++) {
            int64_t size = source->tuned.sizes[i];
            if (size_follows_others(&kernel->sizes[i]))
                wanted.sizes[i] = NOT_SET;
            else if (!kernel->sizes[i].is_flag && size >= 2 * unit)
                wanted.sizes[i] = size % unit + unit;
        }
    }
    return edge_near(source, &source->tuned, &wanted);
}

/* ---- The edges ---- */

typedef enum change { ONE_MORE, ONE_LESS, ODD, LEAST, TWO, POWER_OF_TWO } change;

static int64_t changed_size(change change, size_t axis, int64_t size)
{
    static const int64_t primes[] = {67, 37, 101, 19, 131, 11};
    int64_t power = 1;
    while (2 * power <= size && power < 1024)
        power *= 2;
    switch (change) {
    case ONE_MORE:
        return size + 1;
    case ONE_LESS:
        return size > 1 ? size - 1 : size;
    case ODD: /* a small size may be a radius or a stride */
        return size < 8 ? (size | 1) + 2 : primes[axis % COUNT_OF(primes)];
    case LEAST:
        return size > 0;
    case TWO:
        return 2;
    default: /* its last element is the last of a tile */
        return power;
    }
}

typedef struct listing {
    const edge_source *source;
    const shape *base;
    shape *edges;
    size_t count;
} listing;

static void add(listing *listing, const shape *wanted)
{
    shape edge = edge_near(listing->source, listing->base, wanted);
    for (size_t i = 0; i < listing->count; i++)
        if (is_same_shape(&listing->edges[i], &edge))
            return;
    if (listing->count < MOST_EDGES)
        listing->edges[listing->count++] = edge;
}

static shape all_changed(const listing *listing, change change)
{
    const kernel *kernel = listing->source->kernel;
    shape changed = *listing->base;
    for (size_t i = 0; i < kernel->size_count; i++) {
        shape next = changed;
        if (size_follows_others(&kernel->sizes[i]))
            next.sizes[i] = NOT_SET;
        else if (!kernel->sizes[i].is_flag)
            next.sizes[i] = changed_size(change, i, changed.sizes[i]);
        if (next.sizes[i] <= changed.sizes[i] + 1 || is_quick(listing->source, &next, 8))
            changed = next;
    }
    return changed;
}

static void add_with_size(listing *listing, shape wanted, size_t axis, int64_t size)
{
    wanted.sizes[axis] = size;
    if (is_quick(listing->source, &wanted, 16))
        add(listing, &wanted);
}

static int64_t other_kind(const size_spec *flag, int64_t value)
{
    return (value + 1) % (flag_limit(flag) + 1);
}

static void add_along(listing *listing, size_t axis)
{
    const edge_source *source = listing->source;
    const size_spec *size = &source->kernel->sizes[axis];
    shape odd = all_changed(listing, ODD), complete = odd;
    if (size->is_flag) {
        add_with_size(listing, odd, axis, other_kind(size, odd.sizes[axis]));
    } else if (size_is_amount(size)) {
        add_with_size(listing, *listing->base, axis, source->tuned.sizes[axis] + 1);
        add_with_size(listing, *listing->base, axis, 1);
    } else if (shape_complete(source->kernel, &complete) == KTUNE_OK) {
        add_with_size(listing, odd, axis, complete.sizes[axis] + 3);
    }
}

static void add_listed(listing *listing, double times_base)
{
    const kernel *kernel = listing->source->kernel;
    for (size_t i = 0; i < min_u64(kernel->check_shape_count, MOST_CHECK_SHAPES); i++) {
        shape listed = loosened(kernel, &kernel->check_shapes[i]);
        if (is_quick(listing->source, &listed, times_base))
            add(listing, &listed);
    }
}

/* Each class of shape may cost a built-in kernel a compile, so it changes all of its sizes at once.
 */
size_t edge_list(const edge_source *source, const shape *base, shape out_edges[MOST_EDGES])
{
    const kernel *kernel = source->kernel;
    listing listing = {source, base, out_edges};
    add(&listing, base);
    for (change change = ONE_MORE; change <= (kernel->path ? POWER_OF_TWO : LEAST); change++) {
        shape changed = all_changed(&listing, change);
        add(&listing, &changed);
    }
    for (size_t i = 0; kernel->path && i < kernel->size_count; i++)
        add_along(&listing, i);
    if (kernel->path)
        add_listed(&listing, 1);
    return listing.count;
}

/* ---- Further edges ---- */

/* A vector path is taken at multiples of its width, and may still lack a tail. */
static void add_odd_multiples(listing *listing, size_t axis)
{
    enum { WIDEST = 64 };
    for (int64_t unit = 2; unit <= WIDEST; unit *= 2)
        add_with_size(listing, *listing->base, axis,
                      listing->base->sizes[axis] / (2 * unit) * (2 * unit) + unit);
}

/* A sum of no terms still has results. */
static void add_empty(listing *listing, size_t axis)
{
    const kernel *kernel = listing->source->kernel;
    shape empty = *listing->base, complete;
    candidate sizes;
    empty.sizes[axis] = 0;
    if (!edge_is_allowed(listing->source, &empty, &complete))
        return;
    candidate_init(&sizes, kernel, kernel->variants, listing->source->target, &complete);
    for (size_t i = 0; i < kernel->arg_count; i++) {
        const arg_spec *arg = kernel->variants->args[i];
        if (arg->declared.writable && candidate_number(&sizes, arg->size, 0) > 0)
            add(listing, &empty);
    }
}

/* A flag with each later one, and with every stride padded. */
static void add_flag_pairs(listing *listing, size_t flag)
{
    const kernel *kernel = listing->source->kernel;
    shape turned = all_changed(listing, ODD);
    turned.sizes[flag] = other_kind(&kernel->sizes[flag], turned.sizes[flag]);
    shape padded = turned;
    for (size_t i = 0; i < kernel->size_count; i++) {
        const size_spec *size = &kernel->sizes[i];
        shape complete = padded;
        if (size->is_flag && i > flag)
            add_with_size(listing, turned, i, other_kind(size, turned.sizes[i]));
        else if (!size->is_flag && !size_is_amount(size) &&
                 shape_complete(kernel, &complete) == KTUNE_OK)
            padded.sizes[i] = complete.sizes[i] + 3;
    }
    add(listing, &padded);
}

/* For faults of no kind that was foreseen. They are the same in every run. */
static void add_scattered(listing *listing)
{
    enum { COUNT = 12 };
    const kernel *kernel = listing->source->kernel;
    for (uint64_t draw = 0; draw < COUNT; draw++) {
        shape wanted = *listing->base;
        for (size_t i = 0; i < kernel->size_count; i++) {
            if (size_follows_others(&kernel->sizes[i]))
                wanted.sizes[i] = NOT_SET;
            else if (!kernel->sizes[i].is_flag)
                wanted.sizes[i] =
                    1 + (int64_t)(hash_number(draw, i) % (uint64_t)(3 * wanted.sizes[i] + 1));
        }
        if (is_quick(listing->source, &wanted, 4))
            add(listing, &wanted);
    }
}

size_t edge_list_further(const edge_source *source, const shape *base, size_t count,
                         shape edges[MOST_EDGES])
{
    const kernel *kernel = source->kernel;
    listing listing = {source, base, edges, count};
    if (!kernel->path)
        return count;
    add_listed(&listing, 16);
    for (size_t i = 0; i < kernel->size_count; i++) {
        if (size_is_amount(&kernel->sizes[i])) {
            add_odd_multiples(&listing, i);
            add_empty(&listing, i);
        }
    }
    for (size_t i = 0; i < kernel->size_count; i++)
        if (kernel->sizes[i].is_flag)
            add_flag_pairs(&listing, i);
    add_scattered(&listing);
    return listing.count;
}

shape edge_long(const edge_source *source, const shape *base, size_t axis, int64_t length)
{
    const kernel *kernel = source->kernel;
    shape wanted = *base;
    for (size_t i = 0; i < kernel->size_count; i++) {
        if (size_follows_others(&kernel->sizes[i]))
            wanted.sizes[i] = NOT_SET;
        else if (!kernel->sizes[i].is_flag && i != axis && wanted.sizes[i] > 3)
            wanted.sizes[i] = 3;
    }
    shape thin = edge_near(source, base, &wanted);
    wanted = thin;
    wanted.sizes[axis] = length;
    return edge_near(source, &thin, &wanted);
}
