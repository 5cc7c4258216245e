#include "tuner/support/sheet.h"

#include <csv.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"
#include "tuner/support/words.h"

/* A spreadsheet would run text that begins like a formula, unless an apostrophe comes first. */
static void print_csv(const sheet *sheet, const cell *cells)
{
    FILE *out = sheet->stream ? sheet->stream : stdout;
    size_t count = sheet->column_count;
    for (size_t i = 0; i < count; i++) {
        const char *text = cells[i].text;
        if (!cells[i].is_number && text[0] && strchr("=+-@\t\r", text[0]))
            text = keep_format("'%s", text);
        if (strpbrk(text, ",\"\r\n"))
            csv_fwrite(out, text, strlen(text));
        else
            fputs(text, out);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
}

/* A compiler's log may quote bytes that are not UTF-8, which JSON can't hold. */
static json_t *json_of(const cell *cell)
{
    if (cell->is_number)
        return cell->text[0] ? json_loads(cell->text, JSON_DECODE_ANY, NULL) : json_null();
    json_t *string = json_string(cell->text);
    for (char *c = cell->text; !string && *c; c++)
        *c = (char)((unsigned char)*c < 0x80 ? *c : '?');
    return string ? string : json_string(cell->text);
}

static void print_json(const sheet *sheet)
{
    json_t *object = must(json_object());
    for (size_t i = 0; i < sheet->column_count; i++)
        json_object_set_new(object, sheet->cells[i].text,
                            json_of(&sheet->cells[sheet->column_count + i]));
    fputs(sheet->row_count ? ",\n " : "[", stdout);
    json_dumpf(object, stdout, JSON_REAL_PRECISION(12));
    json_decref(object);
}

static void add_cell(sheet *sheet, const char *text, bool is_number)
{
    size_t columns = sheet->column_count;
    APPEND(sheet->cells, sheet->cell_count, (cell){must(strdup(text)), is_number});
    if (sheet->cell_count % columns != 0)
        return;
    if (sheet->format == SHEET_CSV && sheet->row_count == 0)
        print_csv(sheet, sheet->cells);
    if (sheet->format == SHEET_CSV)
        print_csv(sheet, sheet->cells + columns);
    if (sheet->format == SHEET_JSON)
        print_json(sheet);
    while (sheet->format != SHEET_TEXT && sheet->cell_count > columns)
        free(sheet->cells[--sheet->cell_count].text);
    sheet->row_count++;
}

void sheet_column(sheet *sheet, const char *name)
{
    APPEND(sheet->cells, sheet->cell_count, (cell){must(strdup(name)), false});
    sheet->column_count++;
}

void sheet_columns(sheet *sheet, const char *names)
{
    for (const char *name; (name = next_listed(&names));)
        sheet_column(sheet, name);
}

void sheet_text(sheet *sheet, const char *text)
{
    add_cell(sheet, text, false);
}

void sheet_integer(sheet *sheet, int64_t number)
{
    char text[32];
    SET_TEXT(text, "%lld", (long long)number);
    add_cell(sheet, text, true);
}

void sheet_number(sheet *sheet, double number)
{
    char text[64] = "";
    if (isfinite(number) && sheet->format == SHEET_TEXT)
        SET_TEXT(text, "%.*f", fabs(number) >= 1000 ? 0 : fabs(number) >= 100 ? 1 : 2, number);
    else if (isfinite(number))
        SET_TEXT(text, "%.9g", number);
    add_cell(sheet, text, true);
}

void sheet_query_row(sheet *sheet, sqlite3_stmt *row)
{
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        int type = sqlite3_column_type(row, i);
        if (type == SQLITE_FLOAT || type == SQLITE_NULL)
            sheet_number(sheet, type == SQLITE_NULL ? NAN : sqlite3_column_double(row, i));
        else
            add_cell(sheet, must((char *)sqlite3_column_text(row, i)), type == SQLITE_INTEGER);
    }
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xC0) != 0x80;
    return width;
}

static void print_aligned(const sheet *sheet)
{
    size_t columns = sheet->column_count,
           shown = columns - !strcmp(sheet->cells[columns - 1].text, "detail");
    int *widths = keep(columns, sizeof *widths);
    for (size_t i = 0; i < sheet->cell_count; i++)
        widths[i % columns] = (int)fmax(widths[i % columns], width_of(sheet->cells[i].text));
    for (const cell *row = sheet->cells; row < sheet->cells + sheet->cell_count; row += columns) {
        for (size_t i = 0; i < shown; i++) {
            int room = widths[i] - width_of(row[i].text),
                before = sheet->cells[columns + i].is_number ? room : 0;
            printf("%*s%s%*s", before, "", row[i].text, i + 1 < shown ? room - before + 2 : 0, "");
        }
        putchar('\n');
        char *rest = shown < columns && row > sheet->cells ? row[shown].text : NULL;
        for (char *line; rest && (line = strtok_r(rest, "\n", &rest));)
            printf("    %s\n", line);
    }
}

void sheet_end(sheet *sheet)
{
    if (sheet->format == SHEET_TEXT && sheet->row_count > 0)
        print_aligned(sheet);
    if (sheet->format == SHEET_CSV && sheet->row_count == 0)
        print_csv(sheet, sheet->cells);
    if (sheet->format == SHEET_JSON)
        puts(sheet->row_count ? "]" : "[]");
    for (size_t i = 0; i < sheet->cell_count; i++)
        free(sheet->cells[i].text);
    free(sheet->cells);
}
