/* Softmax of lines so short that the wait for each stage would outlast its work. A group of strands
 * goes through the stages together, and takes one exponential for each term. A strand is a row, or
 * a vector of neighbouring columns. */
#pragma once

#include "kernels/common/cpu/shuffle.h"
#include "kernels/softmax/cpu/sweep.h"

typedef struct strands {
    const char *x;
    char *y;
    size_t terms, inner;
    size_t starts[GROUP], lanes[GROUP]; /* in bytes; and for columns, how many */
    size_t ahead;                       /* the bytes to terms that are wanted soon */
    real *kept;
} strands;

/* Rows have whole vectors, and then a rest. Columns may fill only some lanes. */
typedef enum strand_kind { ROWS, COLUMNS, SOME_COLUMNS } strand_kind;

#define ADD(a, b) ((a) + (b))

static INLINE void keep_terms(ktune_dtype type, strand_kind kind, const strands *some, size_t count,
                              size_t step, vector *tops)
{
    for (size_t at = 0; at < count; at++) {
        FOR_GROUP(i, GROUP) {
            const char *from = some->x + some->starts[i] + at * step;
            vector term = kind == SOME_COLUMNS ? load_some_as(type, from, some->lanes[i])
                                               : load_as(type, from);
            __builtin_prefetch(from + some->ahead);
            store(some->kept + (at * GROUP + i) * LANES, term);
            tops[i] = greater(term, tops[i]);
        }
    }
}

static INLINE void keep_powers(real *kept, size_t count, const vector *tops, vector *sums)
{
    for (; count > 0; count--, kept += GROUP_LANES) {
        vector powers[GROUP];
        FOR_GROUP(i, GROUP)
            powers[i] = load(kept + i * LANES) - tops[i];
        exponentiate(powers, GROUP);
        FOR_GROUP(i, GROUP) {
            store(kept + i * LANES, powers[i]);
            sums[i] += powers[i];
        }
    }
}

static INLINE void write_shares(ktune_dtype type, strand_kind kind, const strands *some,
                                size_t count, size_t step, const vector *scales)
{
    for (size_t at = 0; at < count; at++) {
        FOR_GROUP(i, GROUP) {
            char *to = some->y + some->starts[i] + at * step;
            vector share = load(some->kept + (at * GROUP + i) * LANES) * scales[i];
            __builtin_prefetch(to + some->ahead, true);
            if (kind == SOME_COLUMNS)
                store_some_as(type, to, share, some->lanes[i]);
            else
                store_as(type, to, share);
        }
    }
}

static INLINE void normalize_strands(ktune_dtype type, strand_kind kind, const strands *some)
{
    size_t count = kind == ROWS ? some->terms / LANES : some->terms;
    size_t step = (kind == ROWS ? LANES : some->inner) * size_of(type);
    bool has_rest = kind == ROWS && some->terms % LANES != 0;
    real *rests = some->kept + count * GROUP_LANES;
    vector tops[GROUP], sums[GROUP] = {0};
    FOR_GROUP(i, GROUP) {
        tops[i] = broadcast(LEAST);
        if (has_rest) {
            vector rest = load_rest(type, some->x + some->starts[i], some->terms);
            store(rests + i * LANES, rest);
            tops[i] = greater(rest, tops[i]);
        }
    }
    keep_terms(type, kind, some, count, step, tops);
    if (kind == ROWS) {
        FOR_GROUP(i, GROUP)
            FOLD_LANES(tops[i], greater);
    }
    keep_powers(some->kept, count + has_rest, tops, sums);
    FOR_GROUP(i, GROUP) {
        if (kind == ROWS)
            FOLD_LANES(sums[i], ADD);
        sums[i] = (vector)CHOOSE(sums[i] == 0, 0, (bits)(1 / sums[i]));
        if (has_rest)
            store_rest(type, some->y + some->starts[i], some->terms,
                       load(rests + i * LANES) * sums[i]);
    }
    write_shares(type, kind, some, count, step, sums);
}

/* The strands are counted through all of x[outer, terms, inner]. A last group that is not full
 * takes its last strand again. */
static INLINE void normalize_short_as(ktune_dtype type, strands some, size_t first, size_t end)
{
    size_t across = divide_up(some.inner, LANES), size = size_of(type);
    size_t matrix = first / across, column = first % across * LANES;
    some.ahead = some.inner > GROUP_LANES ? 2 * GROUP_LANES * size
                                          : 2 * GROUP * some.terms * some.inner * size;
    for (; first < end; first += GROUP) {
        bool are_full = true;
        FOR_GROUP(i, GROUP) {
            some.starts[i] = (matrix * some.terms * some.inner + column) * size;
            some.lanes[i] = min_u64(some.inner - column, LANES);
            are_full &= some.lanes[i] == LANES;
            column += first + i + 1 < end ? LANES : 0;
            if (column >= some.inner) {
                column = 0;
                matrix++;
            }
        }
        if (some.inner == 1)
            normalize_strands(type, ROWS, &some);
        else if (are_full)
            normalize_strands(type, COLUMNS, &some);
        else
            normalize_strands(type, SOME_COLUMNS, &some);
    }
}

static TARGET void normalize_short(ktune_dtype type, strands some, size_t first, size_t end)
{
    (void)type; /* which f64 has no use for */
    FOR_TYPE(type, normalize_short_as, some, first, end);
}
