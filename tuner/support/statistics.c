#include "tuner/support/statistics.h"

#include <math.h>
#include <stdlib.h>

int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

double deviation(double *values, size_t count)
{
    double middle = median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - middle);
    return 1.4826 * median(values, count);
}

double series_median(series times)
{
    return median(times.us, times.count);
}

static series log_gains(const series *a, const series *b)
{
    series gains = {.count = a->count < b->count ? a->count : b->count};
    for (size_t i = 0; i < gains.count; i++)
        gains.us[i] = log(b->us[i] / a->us[i]);
    return gains;
}

double series_speedup(const series *a, const series *b)
{
    return exp(series_median(log_gains(a, b)));
}

static double log_range(const series *times)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < times->count; i++) {
        least = fmin(least, times->us[i]);
        most = fmax(most, times->us[i]);
    }
    return log(most / least);
}

bool series_is_faster(const series *a, const series *b)
{
    const double least_gain = 0.004, standard_errors = 3.5, median_inefficiency = 1.25;
    series gains = log_gains(a, b);
    double gain = median(gains.us, gains.count), worst = gains.us[0], count = (double)gains.count;
    /* Few rounds tell little of the noise, so then every one of them must show a gain that is
     * large, or far beyond what either side varies by. */
    if (gains.count < 8)
        return worst > fmin(0.3 / count, count > 1 ? 0.01 + 3 * (log_range(a) + log_range(b)) : 1);
    double error = median_inefficiency * deviation(gains.us, gains.count) / sqrt(count);
    return gain > least_gain && (gain > standard_errors * error || worst > 0);
}
