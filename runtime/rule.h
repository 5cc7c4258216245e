/* The rule: the four nearest anchors name a few configs, and each one's fitted cost picks among
 * them. docs/selection.md has the reasons. Generated headers hold a copy of this file, so it is C99
 * and C++, and needs no library. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "kernels/engine/tiling.h"

enum { KT_MOST_RANKED = 64, KT_MOST_ANCHORS = 512, KT_AXES = 8, KT_NAMED = 5, KT_NO_CONFIG = 255 };

/* A cost is a factor for each term; the tiles that a compute unit holds at once; and a correction,
 * as a constant and a slope along each axis. */
enum {
    KT_TERMS = 10,
    KT_RESIDENT = KT_TERMS,
    KT_OFFSET,
    KT_SLOPES,
    KT_COST_SIZE = KT_SLOPES + KT_AXES
};

/* An anchor is a tuned shape's position, and then its fastest configs. */
enum { KT_ANCHOR_SIZE = KT_AXES + KT_NAMED, KT_NEAREST = 4 };

typedef struct kt_rule {
    int config_count, anchor_count, axis_count;
    short axes[KT_AXES]; /* the sizes that differ among the tuned shapes */
    const float *costs;
    const short *anchors;
} kt_rule;

/* What a call asks of a device, whatever the config. */
typedef struct kt_problem {
    int size_count;
    const int64_t *sizes;
    double work, bytes, compute_units;
} kt_problem;

/* About four times the size's logarithm. */
static inline short kt_place(int64_t size)
{
    float number = (float)size + 1;
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (short)((bits >> 21) - 4 * 127);
}

static inline void kt_position(const kt_rule *rule, const int64_t *sizes, short *position)
{
    memset(position, 0, KT_AXES * sizeof *position);
    for (int i = 0; i < rule->axis_count; i++)
        position[i] = kt_place(sizes[rule->axes[i]]);
}

/* Its loop fits a vector. */
static inline int kt_square_distance(const short *a, const short *b)
{
    int sum = 0;
    for (int i = 0; i < KT_AXES; i++) {
        short gap = (short)(a[i] - b[i]);
        sum += gap * gap;
    }
    return sum;
}

/* A bit for each config that the nearest anchors name, of those from the key `*from` on, which
 * moves past them. A key is a distance, and then an index. An anchor does not vouch for configs
 * that the `standby` beat there. */
static inline uint64_t kt_shortlist(const kt_rule *rule, const short *position, int standby,
                                    uint32_t *from)
{
    uint32_t nearest[KT_NEAREST];
    memset(nearest, 0xFF, sizeof nearest);
    for (int a = 0; a < rule->anchor_count; a++) {
        int distance = kt_square_distance(rule->anchors + a * KT_ANCHOR_SIZE, position),
            place = KT_NEAREST - 1;
        uint32_t key = (uint32_t)distance * KT_MOST_ANCHORS + (uint32_t)a - *from;
        if (key >= nearest[place])
            continue;
        for (; place > 0 && key < nearest[place - 1]; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = key;
    }
    uint64_t named = 0;
    for (int i = 0; i < KT_NEAREST * KT_NAMED && i / KT_NAMED < rule->anchor_count; i++) {
        uint32_t key = nearest[i / KT_NAMED];
        int anchor = (int)((key + *from) % KT_MOST_ANCHORS);
        int config = key == UINT32_MAX
                         ? (int)KT_NO_CONFIG
                         : rule->anchors[anchor * KT_ANCHOR_SIZE + KT_AXES + i % KT_NAMED];
        named |= config < rule->config_count ? (uint64_t)1 << config % KT_MOST_RANKED : 0;
        if (config == standby)
            i += KT_NAMED - 1 - i % KT_NAMED;
    }
    *from += nearest[KT_NEAREST - 1] + 1;
    return named;
}

static inline double kt_rounds(double count, double at_once)
{
    double rounds = (count + at_once - 1) / at_once;
    return rounds > 0 && rounds < 1e15 ? (double)(int64_t)rounds : rounds;
}

static inline void kt_terms(const kt_problem *problem, const kt_tiling *tiling, double resident,
                            double *terms)
{
    double cut = tiling->slices > 1 && tiling->sliced > 0,
           share = cut != 0 ? 1 / tiling->slices : 1;
    double whole = tiling->tiles - cut * tiling->sliced,
           pieces = cut * tiling->sliced * tiling->slices;
    double each = tiling->filled > 0 ? problem->work / tiling->filled : 0;
    /* What the busiest compute unit gets, and in how many waves. */
    double wholes = kt_rounds(whole, problem->compute_units),
           all = kt_rounds(whole + pieces, problem->compute_units);
    double whole_waves = kt_rounds(wholes, resident), waves = kt_rounds(all, resident);
    terms[0] = 1;
    terms[1] = problem->bytes;
    terms[2] = problem->work;
    terms[3] = all;
    terms[4] = each * (wholes + (all - wholes) * share);             /* where it is kept busy */
    terms[5] = each * (whole_waves + (waves - whole_waves) * share); /* where it waits for memory */
    terms[6] = each * (whole > 0 ? 1 : share);                       /* the longest piece alone */
    terms[7] = cut;                                                  /* adding up the slices */
    terms[8] = cut * tiling->slices;
    terms[9] = pieces;
}

/* In microseconds, and above 0. */
static inline double kt_cost(const float *cost, const kt_problem *problem, const short *position,
                             const kt_tiling *tiling)
{
    double terms[KT_TERMS], us = 0, correction = cost[KT_OFFSET];
    kt_terms(problem, tiling, cost[KT_RESIDENT] >= 1 ? cost[KT_RESIDENT] : 1, terms);
    for (int i = 0; i < KT_TERMS; i++)
        us += cost[i] * terms[i];
    for (int i = 0; i < KT_AXES; i++)
        correction += cost[KT_SLOPES + i] * (float)position[i];
    us *= correction < -1 ? 0.5 : correction > 1 ? 2.5 : 1 + correction * (1 + correction / 2);
    return us > 1e-6 ? us : 1e-6;
}

/* The first that is set from `start` on, or 64. A float's exponent tells the lowest bit's place. */
static inline int kt_next_bit(uint64_t bits, int start)
{
    uint32_t exponent;
    bits = start < 64 ? bits >> start : 0;
    float lowest = (float)(bits & (0 - bits));
    memcpy(&exponent, &lowest, sizeof exponent);
    return bits ? start + (int)(exponent >> 23) - 127 : 64;
}

/* Gives 0 if the config breaks a constraint. */
typedef int kt_count_tiles(void *state, int config, kt_tiling *tiling);

typedef struct kt_estimate {
    int config;
    double us;    /* 0 if it breaks a constraint */
    double order; /* the least comes first */
} kt_estimate;

/* The standby is the config that would run at a shape with no rule. A cost errs by a few percent,
 * so another config must be expected to take less than this share of the standby's time. */
#define KT_STANDBY_EDGE 0.95

/* Gives the new count. */
static inline int kt_insert(kt_estimate *ranked, int count, kt_estimate next)
{
    int place = count;
    for (; place > 0 && next.order < ranked[place - 1].order; place--)
        ranked[place] = ranked[place - 1];
    ranked[place] = next;
    return count + 1;
}

/* Lists the shortlist's configs, or the `others` that are not in `*listed`, with the fastest first,
 * and gives their number. Those that break a constraint go last. `standby` may be -1. Anchors whose
 * configs are not legal here were tuned for another kind of problem, such as an unaligned one, and
 * the next four are then asked as well. */
static inline int kt_rank(const kt_rule *rule, const kt_problem *problem, int standby, int others,
                          uint64_t *listed, kt_count_tiles *count_tiles, void *state,
                          kt_estimate *ranked)
{
    short position[KT_AXES];
    int count = 0, legal = 0;
    uint32_t from = 0;
    kt_position(rule, problem->sizes, position);
    for (int round = 0; round < 2 && legal < KT_NAMED; round++) {
        uint64_t wanted = others ? UINT64_MAX : kt_shortlist(rule, position, standby, &from);
        legal += standby >= 0 && wanted >> standby % KT_MOST_RANKED & 1 ? KT_NAMED : 0;
        if (wanted && standby >= 0)
            wanted |= (uint64_t)1 << standby % KT_MOST_RANKED;
        wanted &= ~*listed;
        *listed |= wanted;
        for (int c = kt_next_bit(wanted, 0); c < rule->config_count;
             c = kt_next_bit(wanted, c + 1)) {
            kt_tiling tiling;
            kt_estimate next = {c, 0, 1e300};
            if (count_tiles(state, c, &tiling)) {
                next.us = kt_cost(rule->costs + c * KT_COST_SIZE, problem, position, &tiling);
                next.order = c == standby ? KT_STANDBY_EDGE * next.us : next.us;
                legal += c != standby;
            }
            count = kt_insert(ranked, count, next);
        }
    }
    return count;
}
