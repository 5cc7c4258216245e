/* Which parameters matter: an analysis of variance, one parameter at a time. */
#include <math.h>
#include <stdlib.h>

#include "kernels/kernel.h"
#include "tuner/report/analyses.h"
#include "tuner/report/settings.h"
#include "tuner/support/memory.h"

enum { MOST_SHOWN = 14 };

typedef struct level {
    const char *value;
    double sum, count;
} level;

typedef struct factor {
    const char *name;
    level *levels;
    size_t level_count;
    double percentage;
} factor;

static void add_sample(factor *factor, setting setting, double deviation)
{
    size_t i = 0;
    while (i < factor->level_count &&
           !is_text(setting.value, setting.value_length, factor->levels[i].value))
        i++;
    if (i == factor->level_count)
        APPEND(factor->levels, factor->level_count,
               (level){keep_copy(setting.value, (size_t)setting.value_length)});
    factor->levels[i].sum += deviation;
    factor->levels[i].count++;
}

/* Less what that many values would explain by chance. */
static double explained(const factor *factor, double squares, double samples)
{
    double between = 0, levels = (double)factor->level_count;
    for (size_t i = 0; i < factor->level_count; i++)
        between += factor->levels[i].sum * factor->levels[i].sum / factor->levels[i].count;
    double chance = samples > levels ? (levels - 1) * (squares - between) / (samples - levels) : 0;
    return squares > 0 ? fmax(100 * (between - chance) / squares, 0) : 0;
}

static int by_percentage(const void *a, const void *b)
{
    const factor *first = a, *second = b;
    int order = (first->percentage < second->percentage) - (first->percentage > second->percentage);
    return order ? order : strcmp(first->name, second->name);
}

frame analyse_influence(store *store, const focus *focus)
{
    factor factors[MAX_PARAMS] = {0};
    size_t count = 0;
    double squares = 0, samples = 0;
    for (sqlite3_stmt *row = store_query(store, "deviations", "iii", focus->subject, focus->target,
                                         focus->variant);
         store_next(store, row); samples++) {
        const char *config = column_text(row, 0);
        double deviation = sqlite3_column_double(row, 1);
        setting setting;
        squares += deviation * deviation;
        /* A variant's configs name the same parameters in the same order. */
        for (size_t i = 0; i < MAX_PARAMS && next_setting(&config, &setting); i++) {
            if (i == count)
                factors[count++].name = keep_copy(setting.name, (size_t)setting.name_length);
            add_sample(&factors[i], setting, deviation);
        }
    }
    for (size_t i = 0; i < count; i++)
        factors[i].percentage = explained(&factors[i], squares, samples);
    qsort(factors, count, sizeof *factors, by_percentage);

    frame frame = {{"parameter", "share of the variance in log time (%)"}, .column_count = 2};
    for (size_t i = 0; i < count; i++) {
        if (factors[i].level_count > 1 && frame_rows(&frame) < MOST_SHOWN)
            frame_add(&frame, (field[]){{factors[i].name}, {NULL, factors[i].percentage}});
        free(factors[i].levels);
    }
    return frame;
}
