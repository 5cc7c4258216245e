#include "tuner/report/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/support/file.h"
#include "backends/support/numbers.h"
#include "tuner/support/interrupt.h"
#include "tuner/support/memory.h"
#include "tuner/support/output.h"

/* A plot is kept twice, in the page and beside it. These keep a report under 5 MB and 10 s. */
enum { MOST_PLOTS = 100, MOST_PLOT_BYTES = 1500000, MOST_POINTS = 1200, CELL_LENGTH = 400 };

#define PUT(...) fprintf(page->html.stream, __VA_ARGS__)
#define RESULTS "<!-- results -->"

extern const char tuner_report_page_html[];

static bool succeeded(page *page, ktune_status status)
{
    if (status != KTUNE_OK && !page->failure[0])
        SET_TEXT(page->failure, "%s", ktune_last_error());
    return status == KTUNE_OK;
}

static const char *path_of(const page *page, const char *name, const char *ending)
{
    return keep_format("%s/%s.%s", page->folder, name, ending);
}

static void put_text(page *page, const char *text)
{
    for (; *text; text++)
        PUT(strchr("<>&\"", *text) ? "&#%d;" : "%c", *text);
}

void page_begin(page *page, const char *folder, bool with_png)
{
    *page = (struct page){.folder = folder, .with_png = with_png};
    keep_begin(&page->html);
    PUT("%.*s", (int)(strstr(tuner_report_page_html, RESULTS) - tuner_report_page_html),
        tuner_report_page_html);
}

static void add_file(page *page, const char *name, const char *ending, blob contents)
{
    APPEND(page->files, page->file_count,
           (page_file){keep_format("%s", name),
                       ending,
                       {keep_copy(contents.data, contents.size), contents.size}});
}

/* An earlier page names its plots, and a table's file begins with the same columns as ever. */
static ktune_status check_own(const page *page, const page_file *file, const char *earlier_page)
{
    const char *path = path_of(page, file->name, file->ending);
    blob old;
    if (access(path, F_OK) != 0 ||
        (earlier_page && strstr(earlier_page, keep_format("\"%s.svg\"", file->name))))
        return KTUNE_OK;
    TRY(file_read(path, GIB, &old));
    bool is_own =
        strcmp(file->ending, "csv") == 0
            ? strncmp(old.data, file->contents.data, strcspn(file->contents.data, "\r\n")) == 0
            : earlier_page || strstr(old.data, "Produced by GNUPLOT");
    blob_free(&old);
    return is_own
               ? KTUNE_OK
               : fail(KTUNE_INVALID,
                      "%s is not of a report that ktune wrote, so it will not overwrite it", path);
}

static ktune_status write_files(const page *page, const char *html)
{
    const char *index = path_of(page, "index", "html");
    blob earlier = {0};
    ktune_status status = output_check(index, OUTPUT_REPORT);
    file_read(index, GIB, &earlier);
    for (size_t i = 0; status == KTUNE_OK && i < page->file_count; i++)
        status = check_own(page, &page->files[i], earlier.data);
    blob_free(&earlier);
    for (const page_file *file = page->files;
         status == KTUNE_OK && file < page->files + page->file_count; file++)
        status = file_replace(path_of(page, file->name, file->ending), file->contents.data,
                              file->contents.size, false);
    return status == KTUNE_OK ? file_replace(index, html, strlen(html), false) : status;
}

ktune_status page_end(page *page, ktune_status status)
{
    PUT("%s", strstr(tuner_report_page_html, RESULTS) + strlen(RESULTS));
    const char *html = keep_end(&page->html);
    if (status == KTUNE_OK && (page->failure[0] || interrupted()))
        status = fail(KTUNE_IO_ERROR, "%s", page->failure);
    if (status == KTUNE_OK)
        status = write_files(page, html);
    free(page->files);
    return status;
}

void page_heading(page *page, size_t anchor, const char *text)
{
    PUT(anchor ? "<h2 id=\"k%zu\">" : "<h2>", anchor);
    put_text(page, text);
    PUT("</h2>\n");
}

void page_paragraph(page *page, const char *text)
{
    PUT("<p>");
    put_text(page, text);
    PUT("</p>\n");
}

static void put_field(page *page, field field)
{
    double size = fabs(field.number);
    if (field.text)
        put_text(page, shortened(field.text, CELL_LENGTH));
    else if (isfinite(size))
        PUT("%.*f", size >= 100 || size == floor(size) ? 0 : size >= 10 ? 1 : 2, field.number);
    else
        PUT("–");
}

static const char *class_of(const frame *frame, size_t column)
{
    return frame_row(frame, 0)[column].text ? "" : " class=number";
}

static void put_row(page *page, const frame *frame, const field *row, bool has_link)
{
    PUT("<tr>");
    for (size_t i = has_link; i < frame->column_count; i++) {
        PUT("<td%s>", class_of(frame, i));
        if (has_link && i == 1)
            PUT("<a href=\"#k%.0f\">", row->number);
        put_field(page, row[i]);
        PUT(has_link && i == 1 ? "</a></td>" : "</td>");
    }
    PUT("</tr>\n");
}

static void put_table(page *page, const frame *frame, table_style style)
{
    size_t rows = frame_rows(frame), shown = min_u64(rows, style.most_rows);
    PUT("<div class=table><table>\n<tr>");
    for (size_t i = style.has_links; i < frame->column_count; i++) {
        PUT("<th%s>", class_of(frame, i));
        put_text(page, frame->names[i]);
        PUT("</th>");
    }
    PUT("</tr>\n");
    for (size_t row = 0; row < shown; row++)
        put_row(page, frame, frame_row(frame, row), style.has_links);
    PUT("</table></div>\n");
    if (shown < rows)
        PUT("<p>The first %zu of %zu rows; the CSV file has them all.</p>\n", shown, rows);
}

void page_table(page *page, frame *frame, table_style style)
{
    if (frame_rows(frame) > 0 && style.summary) {
        PUT("<details><summary>");
        put_text(page, style.summary);
        PUT("</summary>\n");
        put_table(page, frame, style);
        PUT("</details>\n");
    } else if (frame_rows(frame) > 0) {
        put_table(page, frame, style);
    }
    frame_free(frame);
}

void page_data(page *page, const char *name, frame *frame)
{
    const char *csv = frame_as_csv(frame);
    add_file(page, name, "csv", (blob){(char *)csv, strlen(csv)});
    frame_free(frame);
}

/* As a URL, the image is part of the page, and yet can hold no script that runs. */
static void put_figure(page *page, const char *name, const plot *plot, const char *caption,
                       blob svg)
{
    PUT("<figure><img alt=\"");
    put_text(page, keep_format("%s: %s", plot->title, plot->subtitle));
    PUT("\" src=\"data:image/svg+xml,");
    for (const char *c = svg.data; *c; c++)
        PUT(strchr("\"#%&", *c) ? "%%%02X" : "%c", strchr("\t\r\n", *c) ? ' ' : *c);
    PUT("\"><figcaption>");
    put_text(page, caption);
    PUT(" <a href=\"%1$s.svg\">SVG</a> <a href=\"%1$s.csv\">CSV</a></figcaption></figure>\n", name);
}

/* Gives no image after a failure. */
static blob draw(page *page, const char *name, const plot *plot, bool as_png)
{
    blob image = {0};
    ktune_status status = plot_draw(plot, as_png, &image);
    page->lacks_gnuplot = status == KTUNE_NOT_FOUND;
    if (status == KTUNE_OK)
        add_file(page, name, as_png ? "png" : "svg", image);
    else if (!page->lacks_gnuplot)
        succeeded(page, fail(status, "gnuplot could not draw %s: %s", name, ktune_last_error()));
    return image;
}

void page_figure(page *page, const char *name, plot *plot, const char *caption)
{
    bool has_room = page->plot_count < MOST_PLOTS && page->plot_bytes < MOST_PLOT_BYTES;
    bool has_points = frame_rows(&plot->frame) > 1;
    page->plots_left_out += !has_room && has_points;
    if (!has_room || !has_points || page->failure[0] || interrupted()) {
        frame_free(&plot->frame);
        return;
    }
    frame_thin(&plot->frame, MOST_POINTS);
    blob svg = page->lacks_gnuplot ? (blob){0} : draw(page, name, plot, false);
    blob png = svg.data && page->with_png ? draw(page, name, plot, true) : (blob){0};
    if (svg.data)
        put_figure(page, name, plot, caption, svg);
    page->plot_count++;
    page->plot_bytes += svg.size;
    blob_free(&svg);
    blob_free(&png);
    page_data(page, name, &plot->frame);
}
