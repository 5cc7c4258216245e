/* Derives the shapes at which a config is likeliest to be wrong from one at which it was tuned.
 *
 * Shapes here are loose: a size that follows others, as a stride does, is NOT_SET unless it is
 * meant to differ from its default. */
#pragma once

#include "kernels/engine/candidate.h"
#include "runtime/guard.h"

enum { MOST_EDGES = 160 };

/* A config, and all that limits its shapes besides the manifest. */
typedef struct edge_source {
    const kernel *kernel;
    const target *target;
    entrant entrant;
    shape tuned; /* loose */
    guard_list guards;
    double most_bytes; /* of all buffers */
} edge_source;

edge_source edge_source_of(const kernel *kernel, const target *target, const entrant *entrant,
                           const shape *tuned);

/* Whether the manifest's rules and data, the config's constraints and guards, and the device allow
 * it. If so, gives it complete. */
bool edge_is_allowed(const edge_source *source, const shape *loose, shape *out_complete);

/* An allowed shape that is as near to `wanted` as can be found, starting from an allowed one. */
shape edge_near(const edge_source *source, const shape *from, const shape *wanted);

/* The tuned shape, made small enough to be checked quickly, with its remainders by powers of two.
 */
shape edge_base(const edge_source *source);

/* The base, and shapes around it: one more, one less, odd, least, and other layouts. */
size_t edge_list(const edge_source *source, const shape *base, shape out_edges[MOST_EDGES]);

/* Appends to those `count` the many more that a user's kernel gets, at which one data set will do:
 * odd multiples of vectors' widths, empty sums, pairs of flags, larger check shapes, and some at
 * random. Gives the new count. */
size_t edge_list_further(const edge_source *source, const shape *base, size_t count,
                         shape edges[MOST_EDGES]);

/* A size that can be varied as an amount. */
static inline bool size_is_amount(const size_spec *size)
{
    return !size->is_flag && !size_follows_others(size);
}

/* A shape that is `length` long on one axis, and short on the others. */
shape edge_long(const edge_source *source, const shape *base, size_t axis, int64_t length);
