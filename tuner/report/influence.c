/* Which parameters matter: an analysis of variance, one parameter at a time. A value that suits one
 * shape may harm another, so each shape is analysed apart, and the sums are pooled. */
#include <math.h>
#include <stdlib.h>

#include "kernels/engine/kernel.h"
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
    level *levels; /* at the present shape */
    size_t level_count;
    double between, degrees_between, degrees_within, percentage;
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

static void end_shape(factor *factor)
{
    for (size_t i = 0; i < factor->level_count; i++) {
        const level *level = &factor->levels[i];
        factor->between += level->sum * level->sum / level->count;
        factor->degrees_between += i > 0;
        factor->degrees_within += level->count - 1;
    }
    free(factor->levels);
    factor->levels = NULL;
    factor->level_count = 0;
}

/* Less what that many values would explain by chance. */
static double explained(const factor *factor, double squares)
{
    double within = (squares - factor->between) / fmax(factor->degrees_within, 1);
    double beyond_chance = factor->between - factor->degrees_between * within;
    return squares > 0 ? fmax(100 * beyond_chance / squares, 0) : 0;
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
    double squares = 0;
    int64_t problem = 0;
    for (sqlite3_stmt *row =
             store_query(store, "deviations", focus->subject, focus->target, focus->variant);
         store_next(store, row);) {
        const char *config = column_text(row, 0);
        double deviation = sqlite3_column_double(row, 1);
        setting setting;
        squares += deviation * deviation;
        for (size_t i = 0; problem != sqlite3_column_int64(row, 2) && i < count; i++)
            end_shape(&factors[i]);
        problem = sqlite3_column_int64(row, 2);
        /* A variant's configs name the same parameters in the same order. */
        for (size_t i = 0; i < MAX_PARAMS && next_setting(&config, &setting); i++) {
            if (i == count)
                factors[count++].name = keep_copy(setting.name, (size_t)setting.name_length);
            add_sample(&factors[i], setting, deviation);
        }
    }
    for (size_t i = 0; i < count; i++) {
        end_shape(&factors[i]);
        factors[i].percentage = explained(&factors[i], squares);
    }
    qsort(factors, count, sizeof *factors, by_percentage);

    frame frame = {{"parameter", "share of the variance in log time (%)"}, .column_count = 2};
    for (size_t i = 0; i < count; i++)
        if (factors[i].degrees_between > 0 && frame_rows(&frame) < MOST_SHOWN)
            frame_add(&frame, (field[]){{factors[i].name}, {NULL, factors[i].percentage}});
    return frame;
}
