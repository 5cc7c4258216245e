/* Statistics that a few wild samples do not move. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

int ascending(const void *a, const void *b); /* for sorting doubles */
/* These two reorder or overwrite the values, of which there is at least one. */
double median(double *values, size_t count);
double deviation(double *values, size_t count); /* the standard one, were the values normal */

enum { MAX_ROUNDS = 41 };

/* Times that were taken in rounds, so that the i-th of two series saw the same conditions. */
typedef struct series {
    double us[MAX_ROUNDS];
    size_t count;
} series;

double series_median(series times);

/* How many times faster `a` is than `b`, over the rounds that both ran. */
double series_speedup(const series *a, const series *b);

/* Whether that is more than noise would give. */
bool series_is_faster(const series *a, const series *b);
