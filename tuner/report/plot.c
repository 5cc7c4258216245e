/* A script gets the frame as numbers, in $rows. Text stands there as its place in the array namesC
 * of its column C, and so is never read as a command or a format. */
#include "tuner/report/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/support/compiler.h"
#include "tuner/support/memory.h"

enum { MOST_SERIES = 8, NAME_LENGTH = 28, LABEL_LENGTH = 56, TITLE_LENGTH = 88 };

extern const char tuner_report_plots_common_gp[];

typedef struct category {
    const char *name;
    size_t count;
} category;

typedef struct column {
    category *categories;
    size_t count;
    bool has_others; /* the last category stands for all that are not listed */
    double least, most;
} column;

/* gnuplot runs backquotes and expands macros before it reads escapes, so every byte is one. Its SVG
 * lets "&#x" through as it is, unless a space of no width parts them. */
static void print_string(FILE *out, const char *text, size_t most)
{
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)shortened(text, most); *c; c++)
        fprintf(out, c[0] == '&' && c[1] == '#' ? "\\%03o\\342\\200\\213" : "\\%03o",
                *c < ' ' ? ' ' : *c);
    fputc('"', out);
}

static size_t find_category(const column *column, const char *name)
{
    size_t i = 0;
    while (i < column->count - column->has_others && strcmp(column->categories[i].name, name) != 0)
        i++;
    return i;
}

static int by_count(const void *a, const void *b)
{
    const category *first = a, *second = b;
    return (first->count < second->count) - (first->count > second->count);
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const category *)a)->name, ((const category *)b)->name);
}

static column survey(const plot *plot, size_t index)
{
    column column = {keep(frame_rows(&plot->frame), sizeof(category)), .least = INFINITY};
    for (size_t row = 0; row < frame_rows(&plot->frame); row++) {
        field field = frame_row(&plot->frame, row)[index];
        column.least = fmin(column.least, field.number);
        column.most = fmax(column.most, field.number);
        if (!field.text)
            continue;
        size_t found = find_category(&column, field.text);
        column.count += found == column.count;
        column.categories[found] = (category){field.text, column.categories[found].count + 1};
    }
    column.has_others = plot->has_series && index == 0 && column.count > MOST_SERIES;
    if (column.has_others) {
        qsort(column.categories, column.count, sizeof(category), by_count);
        column.count = MOST_SERIES;
        column.categories[MOST_SERIES - 1].name = "others";
    }
    qsort(column.categories, column.count - column.has_others, sizeof(category), by_name);
    return column;
}

static void print_column(FILE *out, const column *column, const char *label, size_t number)
{
    fprintf(out, "labels[%zu] = ", number);
    print_string(out, label, LABEL_LENGTH);
    if (column->count == 0 && isfinite(column->least))
        fprintf(out, "\nleast[%1$zu] = %2$e\nmost[%1$zu] = %3$e", number, column->least,
                column->most);
    if (column->count > 0)
        fprintf(out, "\narray names%zu[%zu]", number, column->count);
    for (size_t i = 0; i < column->count; i++) {
        fprintf(out, "\nnames%zu[%zu] = ", number, i + 1);
        print_string(out, column->categories[i].name, NAME_LENGTH);
    }
    fputc('\n', out);
}

static void print_frame(FILE *out, const plot *plot)
{
    const frame *frame = &plot->frame;
    column columns[MAX_FRAME_COLUMNS];
    fprintf(out, "array labels[%1$zu]\narray least[%1$zu]\narray most[%1$zu]\n",
            frame->column_count);
    for (size_t i = 0; i < frame->column_count; i++) {
        columns[i] = survey(plot, i);
        print_column(out, &columns[i], frame->names[i], i + 1);
    }
    fputs("$rows << END\n", out);
    for (size_t row = 0; row < frame_rows(frame); row++) {
        for (size_t i = 0; i < frame->column_count; i++) {
            field field = frame_row(frame, row)[i];
            fprintf(out, "%g ",
                    field.text ? (double)find_category(&columns[i], field.text) + 1 : field.number);
        }
        fputc('\n', out);
    }
    fputs("END\n", out);
}

ktune_status plot_draw(const plot *plot, bool as_png, blob *out_image)
{
    text script;
    FILE *out = keep_begin(&script);
    fprintf(out, "as_png = %d\nheading = ", as_png);
    print_string(out, plot->title, TITLE_LENGTH);
    fputs("\nsubheading = ", out);
    print_string(out, plot->subtitle, TITLE_LENGTH);
    fputc('\n', out);
    if (plot->given)
        fprintf(out, "given1 = %e\ngiven2 = %e\n", plot->given[0], plot->given[1]);
    print_frame(out, plot);
    fprintf(out, "%s%s", tuner_report_plots_common_gp, plot->script);
    return compiler_run((const char *[]){"gnuplot", "--default-settings", "/dev/stdin", NULL},
                        keep_end(&script), out_image);
}
