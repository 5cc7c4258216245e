/* Attention in f64. The tuner's inputs are small, so it needs no maximum. A part is some queries of
 * one head, which share each key that is read. reference.kc has the same bound. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/attention_args.h"
#include "kernels/engine/kernel.h"

enum { MOST_QUERIES = 8, MOST_D = 512 };

#define ARG(name) ((size_t)job->args[ATTENTION_##name].u32)

/* Of the products of weights and values that make one result. */
typedef struct totals {
    double sum, magnitudes, squares;
} totals;

typedef struct query {
    double elements[MOST_D], weights, worst; /* the last is a score's error, in roundings */
    size_t seen, mask_at;
    totals totals[MOST_D];
} query;

static size_t parts_in_head(const reference_job *job)
{
    return divide_up(ARG(Q), min_u64(job->grain, MOST_QUERIES));
}

static size_t count_parts(const reference_job *job)
{
    return ARG(BATCH) * ARG(HEADS) * parts_in_head(job);
}

static size_t count_seen(const reference_job *job, size_t item, size_t row)
{
    double length = (double)ARG(KV);
    if (job->args[ATTENTION_LENGTHS].bytes)
        job->read(job, ATTENTION_LENGTHS, item, 1, 1, &length);
    size_t filled = (size_t)fmin(fmax(length, 0), (double)ARG(KV));
    return ARG(CAUSAL) == ATTENTION_CAUSAL_END     ? max_u64(filled + row + 1, ARG(Q)) - ARG(Q)
           : ARG(CAUSAL) == ATTENTION_CAUSAL_START ? min_u64(filled, row + 1)
                                                   : filled;
}

static void add_key(const reference_job *job, size_t index, const double *key, const double *value,
                    query *query)
{
    double product = 0, size = 0, mask = 0, scale = job->args[ATTENTION_SCALE].f32;
    for (size_t i = 0; i < ARG(D); i++) {
        product += query->elements[i] * key[i];
        size += fabs(query->elements[i] * key[i]);
    }
    if (job->args[ATTENTION_MASK].bytes)
        job->read(job, ATTENTION_MASK, query->mask_at + index, 1, 1, &mask);
    double weight = exp(product * scale + mask);
    query->weights += weight;
    query->worst =
        fmax(query->worst, (2 * sqrt((double)ARG(D)) + 8) * size * fabs(scale) + 4 * fabs(mask));
    for (size_t i = 0; i < ARG(DV); i++) {
        double term = weight * value[i];
        query->totals[i].sum += term;
        query->totals[i].magnitudes += fabs(term);
        query->totals[i].squares += term * term;
    }
}

/* The matrix units take the weights as halves. Those roundings have mixed signs. */
static void expect_row(const reference_job *job, const query *query, size_t at)
{
    double inverse = query->seen ? 1 / query->weights : 0;
    double error = 0x1p-24 * (2 * query->worst + 64 + 2 * sqrt((double)query->seen));
    double rounding = ldexp(1, -(int)dtypes[job->dtype].mantissa_bits);
    for (size_t i = 0; i < ARG(DV); i++) {
        const totals *totals = &query->totals[i];
        double bound = error * totals->magnitudes +
                       rounding * fmin(totals->magnitudes, 4 * sqrt(totals->squares));
        job->expect(job, ATTENTION_Y, at + i, totals->sum * inverse, bound * inverse);
    }
}

static void compute_part(const reference_job *job, size_t part)
{
    size_t most = min_u64(job->grain, MOST_QUERIES), first = part % parts_in_head(job) * most;
    size_t head = part / parts_in_head(job) % ARG(HEADS),
           item = part / parts_in_head(job) / ARG(HEADS);
    size_t count = min_u64(most, ARG(Q) - first), kv_head = head / (ARG(HEADS) / ARG(KV_HEADS)),
           seen = 0;
    query queries[MOST_QUERIES] = {0};
    for (size_t i = 0; i < count; i++) {
        seen = queries[i].seen = count_seen(job, item, first + i);
        queries[i].mask_at =
            item * ARG(MASK_BATCH) + head * ARG(MASK_HEAD) + (first + i) * ARG(MASK_ROW);
        job->read(job, ATTENTION_QUERIES,
                  item * ARG(Q_BATCH) + head * ARG(Q_HEAD) + (first + i) * ARG(Q_ROW), 1, ARG(D),
                  queries[i].elements);
    }
    for (size_t j = 0; j < seen; j++) {
        double key[MOST_D], value[MOST_D];
        job->read(job, ATTENTION_KEYS, item * ARG(K_BATCH) + kv_head * ARG(K_HEAD) + j * ARG(K_ROW),
                  1, ARG(D), key);
        job->read(job, ATTENTION_VALUES,
                  item * ARG(V_BATCH) + kv_head * ARG(V_HEAD) + j * ARG(V_ROW), 1, ARG(DV), value);
        for (size_t i = 0; i < count; i++)
            if (j < queries[i].seen)
                add_key(job, j, key, value, &queries[i]);
    }
    for (size_t i = 0; i < count; i++)
        expect_row(job, &queries[i],
                   item * ARG(Y_BATCH) + head * ARG(Y_HEAD) + (first + i) * ARG(Y_ROW));
}

const host_reference attention_reference = {count_parts, compute_part};
