/* A report's folder: index.html, with the plots and the data beside it. Every text that is given
 * here is escaped. The first failure sticks, and is told by page_end. Nothing is written before
 * then, so a report that fails or is interrupted leaves the earlier one as it was. */
#pragma once

#include "tuner/report/plot.h"

typedef struct page_file {
    const char *name, *ending;
    blob contents; /* kept */
} page_file;

typedef struct page {
    const char *folder;
    bool with_png, lacks_gnuplot;
    text html;
    page_file *files;
    size_t file_count;
    size_t plot_count, plot_bytes, plots_left_out;
    char failure[MAX_MESSAGE];
} page;

void page_begin(page *page, const char *folder, bool with_png);
/* Writes the files, unless `status` or the page has a failure. */
ktune_status page_end(page *page, ktune_status status);

/* `anchor` is a number for the links of page_table, or 0. */
void page_heading(page *page, size_t anchor, const char *text);
void page_paragraph(page *page, const char *text);

typedef struct table_style {
    size_t most_rows;
    const char *summary; /* folds the table away under this line; or NULL */
    bool has_links;      /* the first column is no part of it, but the anchor of the second */
} table_style;

/* These free the frame. A name is that of a file, less its ending. */
void page_table(page *page, frame *frame, table_style style);
void page_data(page *page, const char *name, frame *frame);
void page_figure(page *page, const char *name, plot *plot, const char *caption);
