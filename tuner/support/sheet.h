/* Rows of results on standard output: aligned for people, or as CSV or JSON. */
#pragma once

#include <sqlite3.h>
#include <stdio.h>

#include "backends/support/status.h"

typedef enum sheet_format { SHEET_TEXT, SHEET_CSV, SHEET_JSON } sheet_format;

/* In text, a column named "detail" is printed whole, under its row. */
typedef struct sheet {
    sheet_format format;
    FILE *stream; /* CSV goes here instead, unless it is NULL */
    /* The names; then every row for text, or the unfinished row for the others. A cell is a byte
     * that tells whether it is a number, its text, and a zero. */
    char *cells;
    size_t size, capacity, names_size;
    size_t column_count, filled, row_count; /* `filled` counts the unfinished row's cells */
} sheet;

/* Add every column to a zeroed sheet, and then the cells, row by row. */
void sheet_column(sheet *sheet, const char *name);
void sheet_columns(sheet *sheet, const char *names); /* with commas between */
void sheet_text(sheet *sheet, const char *text);
void sheet_integer(sheet *sheet, int64_t number);
void sheet_number(sheet *sheet, double number); /* empty if it is not finite */
void sheet_query_row(sheet *sheet, sqlite3_stmt *row);
void sheet_end(sheet *sheet);
