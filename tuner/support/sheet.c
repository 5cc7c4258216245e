#include "tuner/support/sheet.h"

#include <csv.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"
#include "tuner/support/quote.h"
#include "tuner/support/words.h"

typedef struct cell {
    char *text;
    bool is_number;
} cell;

static cell next_cell(char **place)
{
    cell cell = {*place + 1, **place};
    *place = cell.text + strlen(cell.text) + 1;
    return cell;
}

/* A spreadsheet would run text that begins like a formula, unless an apostrophe comes first. */
static void print_csv(const sheet *sheet, char *row)
{
    FILE *out = sheet->stream ? sheet->stream : stdout;
    for (size_t i = 0; i < sheet->column_count; i++) {
        cell cell = next_cell(&row);
        const char *text = cell.text;
        if (!cell.is_number && text[0] && strchr("=+-@\t\r", text[0]))
            text = keep_format("'%s", text);
        if (!cell.is_number && strpbrk(text, ",\"\r\n"))
            csv_fwrite(out, text, strlen(text));
        else
            fputs_unlocked(text, out);
        putc_unlocked(i + 1 < sheet->column_count ? ',' : '\n', out);
    }
}

static void print_json(const sheet *sheet, char *row)
{
    char *names = sheet->cells;
    fputs_unlocked(sheet->row_count ? ",\n {" : "[{", stdout);
    for (size_t i = 0; i < sheet->column_count; i++) {
        cell cell = next_cell(&row);
        fputs_unlocked(next_cell(&names).text, stdout);
        if (cell.is_number)
            fputs_unlocked(cell.text[0] ? cell.text : "null", stdout);
        else
            print_json_string(stdout, cell.text);
    }
    putchar_unlocked('}');
}

static void store_cell(sheet *sheet, const char *text, bool is_number)
{
    size_t length = strlen(text) + 1;
    if (sheet->size + 1 + length > sheet->capacity) {
        sheet->capacity = 2 * (sheet->size + 1 + length);
        sheet->cells = must(realloc(sheet->cells, sheet->capacity));
    }
    sheet->cells[sheet->size] = (char)is_number;
    memcpy(sheet->cells + sheet->size + 1, text, length);
    sheet->size += 1 + length;
}

static void add_cell(sheet *sheet, const char *text, bool is_number)
{
    store_cell(sheet, text, is_number);
    if (++sheet->filled < sheet->column_count)
        return;
    if (sheet->format == SHEET_CSV && sheet->row_count == 0)
        print_csv(sheet, sheet->cells);
    if (sheet->format != SHEET_TEXT) {
        (sheet->format == SHEET_CSV ? print_csv : print_json)(sheet,
                                                              sheet->cells + sheet->names_size);
        sheet->size = sheet->names_size;
    }
    sheet->filled = 0;
    sheet->row_count++;
}

/* All that comes between the previous value and this column's. */
static const char *json_key(const sheet *sheet, const char *name)
{
    text key;
    FILE *stream = keep_begin(&key);
    fputs(sheet->column_count ? ", " : "", stream);
    print_json_string(stream, name);
    fputs(": ", stream);
    return keep_end(&key);
}

void sheet_column(sheet *sheet, const char *name)
{
    store_cell(sheet, sheet->format == SHEET_JSON ? json_key(sheet, name) : name, false);
    sheet->names_size = sheet->size;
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

typedef struct column {
    int width;
    bool is_number, is_detail;
} column;

static void print_spaces(int count)
{
    while (count-- > 0)
        putchar_unlocked(' ');
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* `logs` is a tree of the details of several lines that have been printed. */
static void print_detail(const char *detail, void **logs)
{
    if (strchr(detail, '\n') && *(const char **)must(tsearch(detail, logs, by_text)) != detail)
        detail = "the same log as above";
    for (size_t length; *(detail += strspn(detail, "\n")); detail += length) {
        length = strcspn(detail, "\n");
        printf("    %.*s\n", (int)length, detail);
    }
}

/* Gives where the next row begins. */
static char *print_row(const sheet *sheet, const column *columns, char *row, void **logs)
{
    size_t shown = sheet->column_count - columns[sheet->column_count - 1].is_detail;
    bool is_heading = row == sheet->cells;
    for (size_t i = 0; i < shown; i++) {
        const char *text = next_cell(&row).text;
        int room = columns[i].width - width_of(text), before = columns[i].is_number ? room : 0;
        print_spaces(before);
        fputs_unlocked(text, stdout);
        print_spaces(i + 1 < shown ? room - before + 2 : 0);
    }
    putchar_unlocked('\n');
    char *rest = shown < sheet->column_count ? next_cell(&row).text : NULL;
    if (rest && !is_heading)
        print_detail(rest, logs);
    return row;
}

static void print_aligned(const sheet *sheet)
{
    column *columns = keep(sheet->column_count, sizeof *columns);
    char *place = sheet->cells;
    for (size_t row = 0; row <= sheet->row_count; row++) {
        for (column *column = columns; column < columns + sheet->column_count; column++) {
            cell cell = next_cell(&place);
            int width = width_of(cell.text);
            column->width = width > column->width ? width : column->width;
            column->is_detail |= row == 0 && strcmp(cell.text, "detail") == 0;
            column->is_number |= row == 1 && cell.is_number;
        }
    }
    void *logs = NULL;
    place = sheet->cells;
    for (size_t row = 0; row <= sheet->row_count; row++)
        place = print_row(sheet, columns, place, &logs);
    while (logs)
        tdelete(*(const char **)logs, &logs, by_text);
}

void sheet_end(sheet *sheet)
{
    if (sheet->format == SHEET_TEXT && sheet->row_count > 0)
        print_aligned(sheet);
    if (sheet->format == SHEET_CSV && sheet->row_count == 0)
        print_csv(sheet, sheet->cells);
    if (sheet->format == SHEET_JSON)
        puts(sheet->row_count ? "]" : "[]");
    free(sheet->cells);
}
