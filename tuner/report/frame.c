#include "tuner/report/frame.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/support/memory.h"
#include "tuner/support/sheet.h"

static field field_of(sqlite3_stmt *query, int column)
{
    int type = sqlite3_column_type(query, column);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        return (field){keep_format("%s", column_text(query, column)), NAN};
    return (field){NULL, type == SQLITE_NULL ? NAN : sqlite3_column_double(query, column)};
}

frame frame_of_query(store *store, sqlite3_stmt *query)
{
    frame frame = {.column_count = (size_t)sqlite3_column_count(query)};
    for (size_t i = 0; i < frame.column_count; i++)
        frame.names[i] = keep_format("%s", sqlite3_column_name(query, (int)i));
    while (store_next(store, query))
        for (size_t i = 0; i < frame.column_count; i++)
            APPEND(frame.fields, frame.field_count, field_of(query, (int)i));
    return frame;
}

void frame_add(frame *frame, const field *row)
{
    for (size_t i = 0; i < frame->column_count; i++)
        APPEND(frame->fields, frame->field_count, row[i]);
}

void frame_free(frame *frame)
{
    free(frame->fields);
}

void frame_thin(frame *frame, size_t most)
{
    size_t rows = frame_rows(frame);
    if (rows <= most)
        return;
    for (size_t i = 0; i < most; i++)
        memmove(frame_row(frame, i), frame_row(frame, i * (rows - 1) / (most - 1)),
                frame->column_count * sizeof(field));
    frame->field_count = most * frame->column_count;
}

const char *frame_as_csv(const frame *frame)
{
    text csv;
    sheet sheet = {.format = SHEET_CSV, .stream = keep_begin(&csv)};
    for (size_t i = 0; i < frame->column_count; i++)
        sheet_column(&sheet, frame->names[i]);
    for (size_t i = 0; i < frame->field_count; i++) {
        if (frame->fields[i].text)
            sheet_text(&sheet, frame->fields[i].text);
        else
            sheet_number(&sheet, frame->fields[i].number);
    }
    sheet_end(&sheet);
    return keep_end(&csv);
}

const char *shortened(const char *text, size_t most)
{
    size_t count = 0;
    for (const char *next = text; *next; next++)
        if (((unsigned char)*next & 0xC0) != 0x80 && count++ == most)
            return keep_format("%.*s…", (int)(next - text), text);
    return text;
}
