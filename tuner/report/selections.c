/* Where each variant wins, over the sizes that vary the most. */
#include <math.h>
#include <stdlib.h>

#include "tuner/report/analyses.h"
#include "tuner/report/settings.h"
#include "tuner/support/memory.h"

enum { VARIANT, SHAPE };

/* 0 where the shape leaves it at its default, or it is a word. */
static double size_in(const frame *winners, size_t row, const char *name)
{
    setting size;
    return find_setting(frame_row(winners, row)[SHAPE].text, name, &size) ? strtod(size.value, NULL)
                                                                          : 0;
}

/* The standard deviation of its logarithm; 0 unless nearly every shape gives it. */
static double variety(const frame *winners, const char *name)
{
    double sum = 0, squares = 0, count = 0;
    for (size_t row = 0; row < frame_rows(winners); row++) {
        double size = size_in(winners, row, name), octaves = size > 0 ? log2(size) : 0;
        sum += octaves;
        squares += octaves * octaves;
        count += size > 0;
    }
    if (count < 0.9 * (double)frame_rows(winners))
        return 0;
    return sqrt(fmax(squares / count - sum * sum / (count * count), 0));
}

static const char *most_varied(const frame *winners, const char *except)
{
    const char *best = NULL, *sizes = frame_row(winners, frame_rows(winners) - 1)[SHAPE].text;
    double greatest = 1e-4;
    for (setting size; next_setting(&sizes, &size);) {
        const char *name = keep_copy(size.name, (size_t)size.name_length);
        double spread = except && strcmp(name, except) == 0 ? 0 : variety(winners, name);
        best = spread > greatest ? name : best;
        greatest = fmax(greatest, spread);
    }
    return best;
}

frame analyse_selections(store *store, int64_t subject)
{
    frame winners = frame_of_query(store, store_query(store, "selections", subject));
    const char *across = frame_rows(&winners) ? most_varied(&winners, NULL) : NULL;
    const char *up = across ? most_varied(&winners, across) : NULL;
    frame map = {{"backend and variant", keep_format("%s (count)", across ? across : ""),
                  keep_format("%s (count)", up ? up : "")},
                 .column_count = up ? 3 : 2};
    for (size_t row = 0; across && row < frame_rows(&winners); row++) {
        double x = size_in(&winners, row, across), y = up ? size_in(&winners, row, up) : 1;
        if (x > 0 && y > 0)
            frame_add(&map, (field[]){frame_row(&winners, row)[VARIANT], {NULL, x}, {NULL, y}});
    }
    frame_free(&winners);
    return map;
}
