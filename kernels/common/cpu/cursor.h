/* A place in an operand of [outer, n, inner] that moves through it in row-major order. */
#pragma once

#include "backends/support/numbers.h"
#include "ktune/ktune.h"

/* Steps are in bytes. Axes that continue each other are joined, so that rows are long. */
typedef struct cursor {
    char *data;
    size_t rows, columns, matrix_step, row_step, step;
    size_t matrix, row, left; /* the last counts the elements up to the row's end, and is not 0 */
    size_t offset;
} cursor;

/* The strides are in elements of `bytes` each. No size is 0. */
cursor cursor_create(void *data, size_t bytes, const size_t sizes[3], const size_t strides[3]);
void cursor_seek(cursor *cursor, size_t index);

static inline char *cursor_element(const cursor *cursor)
{
    return cursor->data + cursor->offset;
}

/* The elements up to the end of the matrix. */
static inline size_t cursor_reach(const cursor *cursor)
{
    return cursor->left + (cursor->rows - 1 - cursor->row) * cursor->columns;
}

/* From the end of a row, by `count` more elements, which end within the matrix. */
void cursor_leave_row(cursor *cursor, size_t count);

/* By no more than its reach. */
static inline void cursor_advance(cursor *cursor, size_t count)
{
    if (count >= cursor->left) {
        cursor_leave_row(cursor, count - cursor->left);
        return;
    }
    cursor->left -= count;
    cursor->offset += count * cursor->step;
}
