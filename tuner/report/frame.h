/* Rows in memory, from which a table, a CSV file and a plot are made. */
#pragma once

#include "tuner/store/store.h"

enum { MAX_FRAME_COLUMNS = 20 };

typedef struct field {
    const char *text; /* NULL for a number */
    double number;    /* NaN for none */
} field;

typedef struct frame {
    const char *names[MAX_FRAME_COLUMNS]; /* with their units */
    field *fields;
    size_t column_count, field_count;
} frame;

/* Runs the query to its end. */
frame frame_of_query(store *store, sqlite3_stmt *query);

/* Adds a row, which has a field for each column. */
void frame_add(frame *frame, const field *row);
void frame_free(frame *frame);

static inline size_t frame_rows(const frame *frame)
{
    return frame->column_count ? frame->field_count / frame->column_count : 0;
}

static inline field *frame_row(const frame *frame, size_t row)
{
    return &frame->fields[row * frame->column_count];
}

/* Keeps at most that many rows, spread evenly. */
void frame_thin(frame *frame, size_t most);

const char *frame_as_csv(const frame *frame);

/* The text, cut with an ellipsis after that many characters. */
const char *shortened(const char *text, size_t most);
